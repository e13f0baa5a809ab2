package layout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"skillclaw/syncd/store"
)

const (
	maxIndexSize = 512 << 20

	// rewriteTime lets a Python client finish a file that it writes in place, as it does in a directory.
	rewriteTime = 250 * time.Millisecond
)

var errOvertaken = errors.New("another client wrote the manifest or the registry first")

// index is the manifest and the registry, as read at one time and changed since.
type index struct {
	bucket
	manifest manifest
	registry registry

	manifestTag, registryTag         string
	manifestChanged, registryChanged bool

	untidy  bool   // the stored manifest has lines that don't count
	damaged []byte // the stored registry, if it can't all be parsed
	saved   bool
}

func (b bucket) readIndex(ctx context.Context) (*index, error) {
	x := &index{bucket: b}
	if err := x.read(ctx); err != nil || x.damaged == nil {
		return x, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(rewriteTime):
		return x, x.read(ctx)
	}
}

// read goes in the opposite order to a Python client's writes, so that a push
// in the registry is also in the manifest, which alone names its author.
func (x *index) read(ctx context.Context) error {
	data, tag, err := x.readTagged(ctx, registryKey)
	if err != nil {
		return err
	}
	var whole bool
	x.registryTag, x.damaged = tag, nil
	if x.registry, whole = parseRegistry(data); !whole && tag != absent {
		x.damaged = append([]byte{}, data...)
	}

	if data, x.manifestTag, err = x.readTagged(ctx, manifestKey); err != nil {
		return err
	}
	x.manifest, x.untidy = parseManifest(data)
	return nil
}

// readTagged takes the tag first, so that a write in between counts as one not yet read.
func (x *index) readTagged(ctx context.Context, key string) (data []byte, tag string, err error) {
	if tag, err = x.tag(ctx, key); err != nil || tag == absent {
		return nil, tag, err
	}
	data, err = x.store.Get(ctx, x.prefix+key, maxIndexSize)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, "", fmt.Errorf("read %s: %w", key, err)
	}
	return data, tag, nil
}

// save writes what changed, in the opposite order to a Python client. A push
// whose manifest lands before our last look is seen there. One whose manifest
// lands after it writes its registry after ours, and is found in that.
func (x *index) save(ctx context.Context) error {
	if x.registryChanged {
		if err := x.saveRegistry(ctx); err != nil {
			return err
		}
	}
	if !x.manifestChanged {
		return nil
	}
	x.manifestChanged = false
	return x.replace(ctx, manifestKey, &x.manifestTag, x.manifest.encode())
}

func (x *index) saveRegistry(ctx context.Context) error {
	if len(x.damaged) > 0 {
		if _, err := x.store.Put(ctx, x.prefix+damagedKey, x.damaged); err != nil {
			return err
		}
	}
	x.registryChanged, x.damaged = false, nil
	return x.replace(ctx, registryKey, &x.registryTag, x.registry.encode())
}

// replace writes an object if it still has the tag, which it then updates.
func (x *index) replace(ctx context.Context, key string, tag *string, data []byte) error {
	now, err := x.tag(ctx, key)
	if err != nil {
		return err
	}
	if now != *tag {
		return errOvertaken
	}
	x.saved = true
	if *tag, err = x.store.Put(ctx, x.prefix+key, data); err != nil {
		return fmt.Errorf("write %s: %w", key, err)
	}
	return nil
}
