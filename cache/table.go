package cache

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
)

// Table is a set of records by key, all held in memory.
type Table[T any] struct {
	bucket  string
	records map[string]*T
	dirty   map[string]struct{}
}

// OpenTable loads the named table. Open each table once.
func OpenTable[T any](c *Cache, name string) (*Table[T], error) {
	t := &Table[T]{bucket: name, records: map[string]*T{}, dirty: map[string]struct{}{}}
	err := c.db.Scan(name, nil, func(key, value []byte) error {
		record := new(T)
		t.records[string(key)] = record
		return decode(key, value, record)
	})
	c.tables = append(c.tables, t)
	return t, err
}

// Get returns a record, or nil. Put it again after changing it.
func (t *Table[T]) Get(key string) *T { return t.records[key] }

// Put sets a record.
func (t *Table[T]) Put(key string, record *T) {
	t.records[key] = record
	t.dirty[key] = struct{}{}
}

// Delete removes a record if it exists.
func (t *Table[T]) Delete(key string) {
	if t.records[key] != nil {
		delete(t.records, key)
		t.dirty[key] = struct{}{}
	}
}

// Clear removes every record.
func (t *Table[T]) Clear() {
	for key := range t.records {
		t.Delete(key)
	}
}

// Len is the number of records.
func (t *Table[T]) Len() int { return len(t.records) }

// All yields the records in no particular order.
func (t *Table[T]) All() iter.Seq2[string, *T] { return maps.All(t.records) }

// Keys returns the keys, sorted.
func (t *Table[T]) Keys() []string { return slices.Sorted(maps.Keys(t.records)) }

func (t *Table[T]) pending() bool { return len(t.dirty) > 0 }

func (t *Table[T]) written() {
	if t.pending() {
		t.dirty = map[string]struct{}{}
	}
}

func (t *Table[T]) batch() (b Batch, err error) {
	b = Batch{Bucket: t.bucket, Entries: make([]Entry, len(t.dirty))}
	for i, key := range slices.Sorted(maps.Keys(t.dirty)) {
		if record := t.records[key]; record == nil {
			b.Entries[i].Key = []byte(key)
		} else if b.Entries[i], err = encode([]byte(key), record); err != nil {
			break
		}
	}
	return b, err
}

// encode gives a record as JSON followed by a checksum, since bbolt has none of its own on data.
func encode(key []byte, record any) (Entry, error) {
	value, err := json.Marshal(record)
	return Entry{key, binary.BigEndian.AppendUint32(value, checksum(key, value))}, err
}

func decode(key, value []byte, record any) error {
	end := len(value) - crc32.Size
	if end < 0 || checksum(key, value[:end]) != binary.BigEndian.Uint32(value[end:]) {
		return fmt.Errorf("%w: a record fails its checksum", ErrCorrupt)
	}
	return json.Unmarshal(value[:end], record)
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}
