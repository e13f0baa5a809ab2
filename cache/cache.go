// Package cache is what this machine remembers: records in bbolt, and file
// contents by hash. Changes gather in memory until Flush makes them durable
// together, so that a batch of any size costs one sync.
package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/platform/durable"
)

const format = 1

// ErrCorrupt means that the database can't be trusted; Discard it and start again.
var ErrCorrupt = errors.New("the database is corrupt")

// Database is ordered keys in named buckets. It is safe for concurrent use.
// The bytes that it passes to a function are valid only during the call.
type Database interface {
	// Read calls fn if the key exists.
	Read(bucket string, key []byte, fn func(value []byte) error) error
	// Scan calls fn for each key that is not before from, in order.
	Scan(bucket string, from []byte, fn func(key, value []byte) error) error
	// Write applies all of the batches durably, or none.
	Write(batches []Batch) error
	// Compact leaves no trace of what was deleted.
	Compact() error
	// Release gives back the memory that reading has taken.
	Release()
	Close() error
}

// Batch is some changes to one bucket.
type Batch struct {
	Bucket  string
	Clear   bool    // empty it first
	Entries []Entry // sorted, which bbolt inserts much faster
}

// Entry sets a key, or deletes it if Value is nil.
type Entry struct{ Key, Value []byte }

// Cache is an open cache. One goroutine owns it, but any may use Stored.
type Cache struct {
	Stored Contents
	db     Database
	dir    string
	tables []flusher
	staged map[skill.Hash][]byte
}

type flusher interface {
	pending() bool
	batch() (Batch, error)
	written()
}

func databasePath(dir string) string { return filepath.Join(dir, "cache.db") }

// Open opens or creates the cache in dir.
func Open(dir string) (*Cache, error) {
	if err := os.MkdirAll(filepath.Join(dir, blobFolder), 0o700); err != nil {
		return nil, err
	}
	if _, err := os.Stat(databasePath(dir)); err != nil {
		if err := removeDerived(dir); err != nil {
			return nil, err
		}
	}
	db, err := OpenDatabase(databasePath(dir))
	if err != nil {
		return nil, err
	}
	return New(db, dir), nil
}

// OpenDatabase opens or creates a database file.
func OpenDatabase(path string) (Database, error) {
	db, err := openBolt(path)
	if err == nil {
		if err = checkFormat(db); err != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return db, nil
}

// New returns a cache on any database. Large files are kept under dir.
func New(db Database, dir string) *Cache {
	return &Cache{Stored: Contents{db, filepath.Join(dir, blobFolder)}, db: db, dir: dir, staged: map[skill.Hash][]byte{}}
}

func checkFormat(db Database) error {
	const bucket, key = "meta", "format"
	var stored string
	err := db.Read(bucket, []byte(key), func(value []byte) error { stored = string(value); return nil })
	switch {
	case err != nil || stored == strconv.Itoa(format):
		return err
	case stored != "":
		return fmt.Errorf("it has format %s, which this version can't read; upgrade SkillClaw", stored)
	}
	return db.Write([]Batch{{Bucket: bucket, Entries: []Entry{{[]byte(key), []byte(strconv.Itoa(format))}}}})
}

const asideMark = ".corrupt-"

// Discard moves the closed database in dir aside and returns where it went.
func Discard(dir string) (string, error) { return MoveAside(databasePath(dir)) }

// MoveAside renames a closed database file that is corrupt, and returns where it went.
func MoveAside(path string) (string, error) {
	aside := path + asideMark + time.Now().UTC().Format("20060102T150405.000")
	return aside, durable.Rename(path, aside)
}

// Flush makes every change since the last one durable, or none. After a failure they stay pending.
func (c *Cache) Flush() error {
	var batches []Batch
	for _, t := range c.tables {
		if t.pending() {
			batch, err := t.batch()
			if err != nil {
				return err
			}
			batches = append(batches, batch)
		}
	}
	if len(c.staged) > 0 {
		batches = append(batches, blobBatch(c.staged))
	}
	if len(batches) == 0 {
		return nil
	}
	if err := c.db.Write(batches); err != nil {
		return fmt.Errorf("write %s: %w", c.Path(), err)
	}
	for _, t := range c.tables {
		t.written()
	}
	c.staged = map[skill.Hash][]byte{}
	return nil
}

// Path is the database's file.
func (c *Cache) Path() string { return databasePath(c.dir) }

// Release gives back the memory that reading has taken.
func (c *Cache) Release() { c.db.Release() }

// Close closes the database. What was not flushed is dropped.
func (c *Cache) Close() error { return c.db.Close() }
