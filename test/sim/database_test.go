package sim

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"skillclaw/cache"
)

// database is a cache.Database in memory. It outlives the processes that write to it.
type database struct {
	mu      sync.Mutex
	buckets map[string]map[string][]byte
}

func (d *database) Read(bucket string, key []byte, fn func([]byte) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if value, ok := d.buckets[bucket][string(key)]; ok {
		return fn(value)
	}
	return nil
}

func (d *database) Scan(bucket string, from []byte, fn func(key, value []byte) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(d.buckets[bucket])) {
		if key < string(from) {
			continue
		}
		if err := fn([]byte(key), d.buckets[bucket][key]); err != nil {
			return err
		}
	}
	return nil
}

func (d *database) Write(batches []cache.Batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, b := range batches {
		if b.Clear || d.buckets[b.Bucket] == nil {
			d.buckets[b.Bucket] = map[string][]byte{}
		}
		for _, e := range b.Entries {
			if e.Value == nil {
				delete(d.buckets[b.Bucket], string(e.Key))
			} else {
				d.buckets[b.Bucket][string(e.Key)] = bytes.Clone(e.Value)
			}
		}
	}
	return nil
}

func (d *database) Compact() error { return nil }
func (d *database) Release()       {}
func (d *database) Close() error   { return nil }

// openDatabase is one process's handle on a database.
type openDatabase struct {
	*database
	process *process
}

func (d openDatabase) Write(batches []cache.Batch) error {
	if err := d.process.step("a flush"); err != nil {
		return err
	}
	if d.process.world.planted == forgetfulDatabase {
		batches = slices.DeleteFunc(batches, func(b cache.Batch) bool { return b.Bucket == groupID+"/outbox" })
	}
	return d.database.Write(batches)
}
