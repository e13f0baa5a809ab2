package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	bolt "go.etcd.io/bbolt"

	"skillclaw/fs/skill"
	"skillclaw/platform/durable"
)

// MaxSmall is the size up to which a file's content is kept in the database.
const MaxSmall = 256 << 10

var blobBucket = []byte("blobs")

// PutBlob remembers data, which must not change afterwards. It is durable after the next Flush.
func (c *Cache) PutBlob(data []byte) (skill.Hash, error) {
	if len(data) > MaxSmall {
		return c.Large.PutBlob(data)
	}
	hash := skill.Sum(data)
	known := false
	err := c.view(blobBucket, func(b *bolt.Bucket) error {
		known = b.Get(hash[:]) != nil
		return nil
	})
	if !known {
		c.staged[hash] = data
	}
	return hash, err
}

// Blob returns the content with the given hash, verified.
func (c *Cache) Blob(hash skill.Hash) ([]byte, error) {
	data, ok := c.staged[hash]
	if ok || hash == emptyHash {
		return data, nil
	}
	err := c.view(blobBucket, func(b *bolt.Bucket) error {
		data = bytes.Clone(b.Get(hash[:]))
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case data == nil:
		return c.Large.Blob(hash)
	case skill.Sum(data) != hash:
		return nil, fmt.Errorf("%w: content %.12s fails its hash", ErrCorrupt, hash)
	}
	return data, nil
}

var emptyHash = skill.Sum(nil)

func (c *Cache) writeBlobs(tx *bolt.Tx) error {
	b, err := tx.CreateBucketIfNotExists(blobBucket)
	if err != nil {
		return err
	}
	// bbolt inserts keys in order much faster than at random.
	for _, hash := range slices.SortedFunc(maps.Keys(c.staged), func(a, b skill.Hash) int { return bytes.Compare(a[:], b[:]) }) {
		if err := b.Put(hash[:], c.staged[hash]); err != nil {
			return err
		}
	}
	return nil
}

// BlobFolder keeps large contents as files named by their hash. It is safe for concurrent use.
type BlobFolder string

// PutBlob stores data durably.
func (dir BlobFolder) PutBlob(data []byte) (skill.Hash, error) {
	hash := skill.Sum(data)
	if _, err := dir.Blob(hash); err == nil {
		return hash, nil
	}
	return hash, durable.WriteFile(filepath.Join(string(dir), hash.String()), data, 0o600)
}

// Blob returns the content with the given hash, verified.
func (dir BlobFolder) Blob(hash skill.Hash) ([]byte, error) {
	path := filepath.Join(string(dir), hash.String())
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, skill.ErrNoBlob
	case err == nil && skill.Sum(data) != hash:
		return nil, fmt.Errorf("%s fails its hash", path)
	}
	return data, err
}
