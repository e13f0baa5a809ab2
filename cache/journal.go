package cache

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

// Journal is a growing sequence of numbered records, read from disk when asked for.
type Journal[T any] struct {
	db      Database
	bucket  string
	added   []Numbered[T]
	cleared bool
}

// Numbered is a record of a journal.
type Numbered[T any] struct {
	Number uint64
	Record *T
}

// OpenJournal opens the named journal. Open each journal once.
func OpenJournal[T any](c *Cache, name string) *Journal[T] {
	j := &Journal[T]{db: c.db, bucket: name}
	c.tables = append(c.tables, j)
	return j
}

// Append adds a record, which must not change afterwards, under a number above all earlier ones.
func (j *Journal[T]) Append(number uint64, record *T) {
	j.added = append(j.added, Numbered[T]{number, record})
}

// Clear removes every record.
func (j *Journal[T]) Clear() { j.added, j.cleared = nil, true }

// Get returns a record that was appended.
func (j *Journal[T]) Get(number uint64) (record *T, err error) {
	if i, found := j.search(number); found {
		return j.added[i].Record, nil
	}
	key := numberKey(number)
	err = j.db.Read(j.bucket, key, func(value []byte) error {
		record = new(T)
		return decode(key, value, record)
	})
	if record == nil && err == nil {
		err = fmt.Errorf("%w: a record is missing", ErrCorrupt)
	}
	return record, err
}

// From returns the records that have the given number or a higher one, in order.
func (j *Journal[T]) From(number uint64) (records []Numbered[T], err error) {
	if !j.cleared {
		err = j.db.Scan(j.bucket, numberKey(number), func(key, value []byte) error {
			record := new(T)
			if err := decode(key, value, record); err != nil {
				return err
			}
			records = append(records, Numbered[T]{binary.BigEndian.Uint64(key), record})
			return nil
		})
	}
	i, _ := j.search(number)
	return append(records, j.added[i:]...), err
}

func (j *Journal[T]) search(number uint64) (int, bool) {
	return slices.BinarySearchFunc(j.added, number, func(n Numbered[T], number uint64) int { return cmp.Compare(n.Number, number) })
}

func numberKey(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

func (j *Journal[T]) pending() bool { return j.cleared || len(j.added) > 0 }
func (j *Journal[T]) written()      { j.added, j.cleared = nil, false }

func (j *Journal[T]) batch() (b Batch, err error) {
	b = Batch{Bucket: j.bucket, Clear: j.cleared, Entries: make([]Entry, len(j.added))}
	for i, n := range j.added {
		if b.Entries[i], err = encode(numberKey(n.Number), n.Record); err != nil {
			break
		}
	}
	return b, err
}
