package cache_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"skillclaw/cache"
	"skillclaw/fs/skill"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var small, large = []byte("a small file"), bytes.Repeat([]byte("large"), cache.MaxSmall)

// fill makes a cache with some of everything, and then a record that is never flushed.
func fill(t *testing.T) (dir, database string) {
	// Not TempDir, which insists: Windows can't delete a database that bbolt's panic has left mapped.
	dir = must(os.MkdirTemp("", "cache"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c := must(cache.Open(dir))
	table, journal := must(cache.OpenTable[string](c, "t")), cache.OpenJournal[int](c, "j")
	table.Put("kept", new("a record"))
	journal.Append(1, new(10))
	journal.Append(256, new(20))
	must(c.PutBlob(small))
	must(c.PutBlob(large))
	err := c.Flush()
	table.Put("dropped", new("late"))
	database = c.Path()
	if err := errors.Join(err, c.Close()); err != nil {
		t.Fatal(err)
	}
	return dir, database
}

func TestWhatWasFlushedIsThereAfterARestart(t *testing.T) {
	dir, _ := fill(t)
	c := must(cache.Open(dir))
	defer c.Close()
	if keys := must(cache.OpenTable[string](c, "t")).Keys(); !slices.Equal(keys, []string{"kept"}) {
		t.Errorf("keys: %v", keys)
	}
	journal := cache.OpenJournal[int](c, "j")
	journal.Append(300, new(30))
	if tail := must(journal.From(2)); len(tail) != 2 || *tail[0].Record != 20 || tail[1].Number != 300 || *must(journal.Get(1)) != 10 {
		t.Errorf("journal: %v", tail)
	}
	for _, data := range [][]byte{small, large, {}} {
		if !bytes.Equal(must(c.Blob(skill.Sum(data))), data) {
			t.Errorf("a blob of %d bytes changed", len(data))
		}
	}
}

func TestErasedContentLeavesTheDisk(t *testing.T) {
	dir, database := fill(t)
	c := must(cache.Open(dir))
	defer c.Close()
	if err := c.Erase([]skill.Hash{skill.Sum(small), skill.Sum(large)}); err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(must(os.ReadFile(database)), small) || must(c.Stored.Has(skill.Sum(large))) {
		t.Error("it is still there")
	}
	if must(cache.OpenTable[string](c, "t")).Get("kept") == nil {
		t.Error("a record went with it")
	}
}

func TestDamageIsNeverReadAsData(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"a record":  func(db []byte) []byte { return bytes.ReplaceAll(db, []byte("a record"), []byte("a rekord")) },
		"a blob":    func(db []byte) []byte { return bytes.ReplaceAll(db, small, bytes.ToUpper(small)) },
		"the start": func(db []byte) []byte { return bytes.Repeat([]byte{7}, len(db)) },
		"the pages": func(db []byte) []byte { clear(db[2*os.Getpagesize():]); return db },
		"the end":   func(db []byte) []byte { return db[:2*os.Getpagesize()] },
	} {
		dir, database := fill(t)
		if err := os.WriteFile(database, damage(must(os.ReadFile(database))), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := cache.Open(dir)
		if err == nil {
			_, tableErr := cache.OpenTable[string](c, "t")
			_, blobErr := c.Blob(skill.Sum(small))
			err = errors.Join(tableErr, blobErr, c.Close())
		}
		if !errors.Is(err, cache.ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := cache.Discard(dir); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
