// Package store defines the little that a space needs of an object store.
package store

import (
	"context"
	"errors"
)

// The outcomes that callers act on. Any other error means "could not tell".
var (
	ErrNotFound = errors.New("no such object")
	ErrExists   = errors.New("the object exists")
	ErrTooLarge = errors.New("the object is too large")
)

// Store holds objects under slash-separated keys. Its methods may be called concurrently.
type Store interface {
	// Get returns a whole object. It returns ErrNotFound only if the store was
	// reached and lacks the key, and ErrTooLarge for more than limit bytes.
	Get(ctx context.Context, key string, limit int64) ([]byte, error)

	// Create stores an object durably unless the key exists. Of racing calls
	// exactly one succeeds and the others get ErrExists. Nobody sees part of an
	// object. After any other error the object may or may not be there.
	Create(ctx context.Context, key string, data []byte) error
}

// Watcher is a store that can tell when to look, sooner than a poll would.
type Watcher interface {
	// Watch signals objects created directly under the prefix until ctx ends. It may miss some.
	Watch(ctx context.Context, prefix string) (<-chan struct{}, error)
}
