package cache

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterr "go.etcd.io/bbolt/errors"

	"skillclaw/platform/durable"
)

// boltDatabase is a Database in one file.
type boltDatabase struct {
	mu sync.RWMutex // Compact replaces db
	db *bolt.DB
}

func openBolt(path string) (*boltDatabase, error) {
	db, err := openFile(path)
	return &boltDatabase{db: db}, err
}

func openFile(path string) (db *bolt.DB, err error) {
	var file *os.File
	open := func(name string, flag int, perm os.FileMode) (_ *os.File, err error) {
		err = durable.Retry(func() error { file, err = os.OpenFile(name, flag, perm); return err })
		return file, err
	}
	err = guard(func() error {
		db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType, OpenFile: open})
		if err == nil || errors.As(err, new(*os.PathError)) || errors.Is(err, bolterr.ErrTimeout) {
			return err
		}
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	})
	if err != nil {
		_ = file.Close() // a panic leaves it open, and Windows could not then move it aside
	}
	return db, err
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
func (d *boltDatabase) view(bucket string, fn func(*bolt.Bucket) error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return guard(func() error {
		return d.db.View(func(tx *bolt.Tx) error {
			if b := tx.Bucket([]byte(bucket)); b != nil {
				return fn(b)
			}
			return nil
		})
	})
}

func (d *boltDatabase) Read(bucket string, key []byte, fn func([]byte) error) error {
	return d.view(bucket, func(b *bolt.Bucket) error {
		if value := b.Get(key); value != nil {
			return fn(value)
		}
		return nil
	})
}

func (d *boltDatabase) Scan(bucket string, from []byte, fn func(key, value []byte) error) error {
	return d.view(bucket, func(b *bolt.Bucket) error {
		cursor := b.Cursor()
		for key, value := cursor.Seek(from); key != nil; key, value = cursor.Next() {
			if err := fn(key, value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *boltDatabase) Write(batches []Batch) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return guard(func() error {
		return d.db.Update(func(tx *bolt.Tx) error {
			for _, batch := range batches {
				if err := apply(tx, batch); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func apply(tx *bolt.Tx, batch Batch) error {
	name := []byte(batch.Bucket)
	if batch.Clear && tx.Bucket(name) != nil {
		if err := tx.DeleteBucket(name); err != nil {
			return err
		}
	}
	b, err := tx.CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	if last, _ := b.Cursor().Last(); len(batch.Entries) > 0 && bytes.Compare(batch.Entries[0].Key, last) >= 0 {
		b.FillPercent = 1 // keys that arrive in order need no room left between them
	}
	for _, e := range batch.Entries {
		if e.Value == nil {
			err = b.Delete(e.Key)
		} else {
			err = b.Put(e.Key, e.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Compact copies the database to a new file, since deleted bytes stay in free pages.
func (d *boltDatabase) Compact() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	path := d.db.Path()
	next := path + ".new"
	_ = os.Remove(next) // a crash leaves it
	defer os.Remove(next)
	compacted, err := openFile(next)
	if err != nil {
		return err
	}
	const transactionSize = 32 << 20
	if err := errors.Join(guard(func() error { return bolt.Compact(compacted, d.db, transactionSize) }), compacted.Close()); err != nil {
		return err
	}
	err = errors.Join(d.db.Close(), durable.Rename(next, path), durable.SyncDir(filepath.Dir(path))) // Windows can't replace an open file
	reopened, openErr := openFile(path)
	if openErr == nil {
		d.db = reopened
	}
	return errors.Join(err, openErr)
}

func (d *boltDatabase) Close() error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.db.Close()
}
