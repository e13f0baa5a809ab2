package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// Table is a set of records by key, all held in memory.
type Table[T any] struct {
	bucket  []byte
	records map[string]*T
	dirty   map[string]struct{}
}

// OpenTable loads the named table. Open each table once.
func OpenTable[T any](c *Cache, name string) (*Table[T], error) {
	t := &Table[T]{bucket: []byte(name), records: map[string]*T{}, dirty: map[string]struct{}{}}
	err := c.view(t.bucket, func(b *bolt.Bucket) error {
		return b.ForEach(func(key, value []byte) error {
			record := new(T)
			t.records[string(key)] = record
			return decode(key, value, record)
		})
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
func (t *Table[T]) written()      { t.dirty = map[string]struct{}{} }

func (t *Table[T]) write(tx *bolt.Tx) error {
	b, err := tx.CreateBucketIfNotExists(t.bucket)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(t.dirty)) {
		if record := t.records[key]; record != nil {
			err = put(b, []byte(key), record)
		} else {
			err = b.Delete([]byte(key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Lists is a set of growing lists by key, read from disk when asked for.
type Lists[T any] struct {
	cache   *Cache
	bucket  []byte
	added   map[string][]T
	cleared bool
}

// OpenLists opens the named lists. Keys must not contain NUL.
func OpenLists[T any](c *Cache, name string) *Lists[T] {
	l := &Lists[T]{cache: c, bucket: []byte(name), added: map[string][]T{}}
	c.tables = append(c.tables, l)
	return l
}

// Append adds a record to the end of a list.
func (l *Lists[T]) Append(key string, record T) { l.added[key] = append(l.added[key], record) }

// Clear empties every list.
func (l *Lists[T]) Clear() { l.added, l.cleared = map[string][]T{}, true }

// Get returns a list, oldest first.
func (l *Lists[T]) Get(key string) ([]T, error) {
	var records []T
	prefix := []byte(key + "\x00")
	err := l.cache.view(l.bucket, func(b *bolt.Bucket) error {
		cursor := b.Cursor()
		for k, v := cursor.Seek(prefix); !l.cleared && bytes.HasPrefix(k, prefix); k, v = cursor.Next() {
			var record T
			if err := decode(k, v, &record); err != nil {
				return err
			}
			records = append(records, record)
		}
		return nil
	})
	return append(records, l.added[key]...), err
}

func (l *Lists[T]) pending() bool { return l.cleared || len(l.added) > 0 }
func (l *Lists[T]) written()      { l.added, l.cleared = map[string][]T{}, false }

func (l *Lists[T]) write(tx *bolt.Tx) error {
	if l.cleared && tx.Bucket(l.bucket) != nil {
		if err := tx.DeleteBucket(l.bucket); err != nil {
			return err
		}
	}
	b, err := tx.CreateBucketIfNotExists(l.bucket)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(l.added)) {
		for _, record := range l.added[key] {
			n, err := b.NextSequence()
			if err != nil {
				return err
			}
			if err := put(b, binary.BigEndian.AppendUint64([]byte(key+"\x00"), n), record); err != nil {
				return err
			}
		}
	}
	return nil
}

// put stores a record as JSON followed by a checksum, since bbolt has none of its own on data.
func put(b *bolt.Bucket, key []byte, record any) error {
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.Put(key, binary.BigEndian.AppendUint32(value, checksum(key, value)))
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
