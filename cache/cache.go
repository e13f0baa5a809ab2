// Package cache is what this machine remembers: records in bbolt, and file
// contents by hash. Changes gather in memory until Flush makes them durable
// together, so that a batch of any size costs one sync.
package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterr "go.etcd.io/bbolt/errors"

	"skillclaw/fs/skill"
)

const format = 1

// ErrCorrupt means that the database can't be trusted; Discard it and start again.
var ErrCorrupt = errors.New("the cache database is corrupt")

var (
	metaBucket = []byte("meta")
	formatKey  = []byte("format")
)

// Cache is an open cache. One goroutine owns it, but any may call Large.
type Cache struct {
	Large  BlobFolder
	db     *bolt.DB
	tables []flusher
	staged map[skill.Hash][]byte
}

type flusher interface {
	pending() bool
	write(*bolt.Tx) error
	written()
}

func databasePath(dir string) string { return filepath.Join(dir, "cache.db") }

// Open opens or creates the cache in dir.
func Open(dir string) (*Cache, error) {
	c := &Cache{Large: BlobFolder(filepath.Join(dir, "blobs")), staged: map[skill.Hash][]byte{}}
	if err := os.MkdirAll(string(c.Large), 0o700); err != nil {
		return nil, err
	}
	err := guard(func() (err error) {
		c.db, err = bolt.Open(databasePath(dir), 0o600, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType})
		if errors.As(err, new(*os.PathError)) || errors.Is(err, bolterr.ErrTimeout) {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
		return c.checkFormat()
	})
	if err != nil {
		if c.db != nil {
			err = errors.Join(err, c.db.Close())
		}
		return nil, fmt.Errorf("%s: %w", databasePath(dir), err)
	}
	return c, nil
}

func (c *Cache) checkFormat() error {
	var stored string
	err := c.view(metaBucket, func(b *bolt.Bucket) error {
		stored = string(b.Get(formatKey))
		return nil
	})
	switch {
	case err != nil || stored == strconv.Itoa(format):
		return err
	case stored != "":
		return fmt.Errorf("it has format %s, which this version can't read; upgrade SkillClaw", stored)
	}
	return c.db.Update(func(tx *bolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(metaBucket)
		if err != nil {
			return err
		}
		return b.Put(formatKey, []byte(strconv.Itoa(format)))
	})
}

// Discard moves the closed database in dir aside and returns where it went.
func Discard(dir string) (string, error) {
	aside := databasePath(dir) + ".corrupt-" + time.Now().UTC().Format("20060102T150405.000")
	return aside, os.Rename(databasePath(dir), aside)
}

// guard turns the panics and faults with which bbolt meets a damaged page into ErrCorrupt.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrCorrupt, cause)
		}
	}()
	return fn()
}

// view calls fn if the bucket exists.
func (c *Cache) view(bucket []byte, fn func(*bolt.Bucket) error) error {
	return guard(func() error {
		return c.db.View(func(tx *bolt.Tx) error {
			if b := tx.Bucket(bucket); b != nil {
				return fn(b)
			}
			return nil
		})
	})
}

// Flush makes every change since the last one durable, or none. After a failure they stay pending.
func (c *Cache) Flush() error {
	var pending []flusher
	for _, t := range c.tables {
		if t.pending() {
			pending = append(pending, t)
		}
	}
	if len(pending) == 0 && len(c.staged) == 0 {
		return nil
	}
	err := guard(func() error {
		return c.db.Update(func(tx *bolt.Tx) error {
			for _, t := range pending {
				if err := t.write(tx); err != nil {
					return err
				}
			}
			return c.writeBlobs(tx)
		})
	})
	if err != nil {
		return fmt.Errorf("write %s: %w", c.db.Path(), err)
	}
	for _, t := range pending {
		t.written()
	}
	c.staged = map[skill.Hash][]byte{}
	return nil
}

// Path is the database's file.
func (c *Cache) Path() string { return c.db.Path() }

// Close closes the database. What was not flushed is dropped.
func (c *Cache) Close() error { return c.db.Close() }
