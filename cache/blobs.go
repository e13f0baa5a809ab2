package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/durable"
)

// MaxSmall is the size up to which a file's content is kept in the database.
const MaxSmall = 256 << 10

const blobBucket, blobFolder = "blobs", "blobs"

var emptyHash = skill.Sum(nil)

// PutBlob remembers data, which must not change afterwards. It is durable after the next Flush.
func (c *Cache) PutBlob(data []byte) (skill.Hash, error) {
	hash := skill.Sum(data)
	if len(data) > MaxSmall {
		return hash, c.Stored.putLarge(hash, data)
	}
	known, err := c.Stored.hasSmall(hash)
	if !known {
		c.staged[hash] = data
	}
	return hash, err
}

// Blob returns the content with the given hash, verified.
func (c *Cache) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := c.staged[hash]; ok {
		return data, nil
	}
	return c.Stored.Blob(hash)
}

// Has reports whether there is content under the hash, without reading it.
func (c *Cache) Has(hash skill.Hash) (bool, error) {
	if _, ok := c.staged[hash]; ok {
		return true, nil
	}
	return c.Stored.Has(hash)
}

// Erase removes contents from the disk, if it has them.
func (c *Cache) Erase(hashes []skill.Hash) error {
	if err := errors.Join(c.eraseAside(hashes), removeDerived(c.dir)); err != nil {
		return err
	}
	small := map[skill.Hash][]byte{}
	for _, hash := range hashes {
		delete(c.staged, hash)
		small[hash] = nil
		if err := durable.Retry(func() error { return os.Remove(c.Stored.path(hash)) }); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	batch := blobBatch(small)
	for i := range batch.Entries {
		batch.Entries[i].Value = nil
	}
	if err := c.db.Write([]Batch{batch}); err != nil {
		return err
	}
	return c.db.Compact()
}

// eraseAside removes the discarded databases that hold one of the contents.
func (c *Cache) eraseAside(hashes []skill.Hash) error {
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		path := filepath.Join(c.dir, entry.Name())
		if !strings.HasPrefix(path, c.Path()+asideMark) {
			continue
		}
		database, err := os.ReadFile(path)
		if err == nil && slices.ContainsFunc(hashes, func(key skill.Hash) bool { return bytes.Contains(database, key[:]) }) {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Contents are the files that are durable in a cache: small ones in the
// database, and large ones in a folder by hash. It is safe for concurrent use.
type Contents struct {
	db  Database
	dir string
}

func (c Contents) path(hash skill.Hash) string { return filepath.Join(c.dir, hash.String()) }

// Has reports whether there is content under the hash, without reading it.
func (c Contents) Has(hash skill.Hash) (bool, error) {
	if known, err := c.hasSmall(hash); known || err != nil {
		return known, err
	}
	_, err := os.Stat(c.path(hash))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (c Contents) hasSmall(hash skill.Hash) (known bool, err error) {
	err = c.db.Read(blobBucket, hash[:], func([]byte) error { known = true; return nil })
	return known || hash == emptyHash, err
}

// Blob returns the content with the given hash, verified.
func (c Contents) Blob(hash skill.Hash) (data []byte, err error) {
	if hash == emptyHash {
		return nil, nil
	}
	err = c.db.Read(blobBucket, hash[:], func(value []byte) error { data = bytes.Clone(value); return nil })
	switch {
	case err != nil:
		return nil, err
	case data == nil:
		return c.large(hash)
	case skill.Sum(data) != hash:
		return nil, fmt.Errorf("%w: content %.12s fails its hash", ErrCorrupt, hash)
	}
	return data, nil
}

func (c Contents) large(hash skill.Hash) ([]byte, error) {
	data, err := durable.ReadFile(c.path(hash))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, skill.ErrNoBlob
	case err == nil && skill.Sum(data) != hash:
		return nil, fmt.Errorf("%s fails its hash: %w", c.path(hash), skill.ErrNoBlob)
	}
	return data, err
}

// Release gives back the memory that reading has taken.
func (c Contents) Release() { c.db.Release() }

// Put stores contents durably. Each must be filed under its own hash.
func (c Contents) Put(contents map[skill.Hash][]byte) error {
	small := make(map[skill.Hash][]byte, len(contents))
	for hash, data := range contents {
		if len(data) <= MaxSmall {
			small[hash] = data
		} else if err := c.putLarge(hash, data); err != nil {
			return err
		}
	}
	if len(small) == 0 {
		return nil
	}
	return c.db.Write([]Batch{blobBatch(small)})
}

func (c Contents) putLarge(hash skill.Hash, data []byte) error {
	if _, err := c.large(hash); err == nil {
		return nil
	}
	return durable.WriteFile(c.path(hash), data, 0o600)
}

func blobBatch(contents map[skill.Hash][]byte) Batch {
	entries := make([]Entry, 0, len(contents))
	for hash, data := range contents {
		entries = append(entries, Entry{hash[:], data})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
	return Batch{Bucket: blobBucket, Entries: entries}
}
