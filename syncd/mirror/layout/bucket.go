package layout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

const (
	manifestKey = "manifest.jsonl"
	registryKey = "evolve_skill_registry.json"
	damagedKey  = registryKey + ".damaged"
	bundleName  = "bundle.json"

	maxBundleSize = 32 << 20
	absent        = "absent" // the tag of a missing object
)

// errGone means that the store was reached and lacks a version's bytes.
var errGone = errors.New("the stored file is missing or fails its hash")

// bucket is a group's part of a store.
type bucket struct {
	store  store.Store
	prefix string
}

func newBucket(st store.Store, prefix string) bucket {
	if prefix != "" {
		prefix = path.Clean(prefix) + "/"
	}
	return bucket{st, prefix}
}

// folder is the key prefix of one set of a skill's files: the latest, or a version's copy.
type folder string

func (b bucket) latest(name string) folder { return folder(b.prefix + "skills/" + name + "/") }

func (b bucket) copies(name string) string { return string(b.latest(name)) + "versions/" }

func (b bucket) copyOf(name string, version int) folder {
	return folder(fmt.Sprintf("%sv%d/", b.copies(name), version))
}

// copyNumber returns the version whose copy holds a key, or 0.
func (b bucket) copyNumber(name, key string) int {
	rest, _ := strings.CutPrefix(key, b.copies(name)+"v")
	digits, _, _ := strings.Cut(rest, "/")
	version, _ := strconv.Atoi(digits)
	return plausible(version)
}

func (f folder) key(path string) string {
	if path == skill.Entrypoint {
		return string(f) + path
	}
	return f.others() + path
}

func (f folder) others() string { return string(f) + "files/" }

func (f folder) bundleKey() string { return string(f) + bundleName }

func (b bucket) tag(ctx context.Context, key string) (string, error) {
	info, err := b.store.Stat(ctx, b.prefix+key)
	if errors.Is(err, store.ErrNotFound) {
		return absent, nil
	}
	return info.Tag, err
}

// fetch returns a file from the first of the folders that has its very bytes.
func (b bucket) fetch(ctx context.Context, r record, f file, folders ...folder) ([]byte, error) {
	for _, folder := range folders {
		data, err := b.store.Get(ctx, folder.key(f.Path), f.Size)
		switch {
		case errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrTooLarge):
		case err != nil:
			return nil, err
		case skill.Sum(data).String() == f.Hash && (r.legacy() || int64(len(data)) == f.Size):
			return data, nil
		}
	}
	return nil, &skill.FileError{Path: f.Path, Err: errGone}
}

// readBundle returns a copy's list of files, which is empty if the copy is unfinished or damaged.
func (b bucket) readBundle(ctx context.Context, from folder) (bundle, error) {
	data, err := b.store.Get(ctx, from.bundleKey(), maxBundleSize)
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrTooLarge) {
		return bundle{}, err
	}
	var listed bundle
	if json.Unmarshal(data, &listed) != nil {
		return bundle{}, nil
	}
	return listed, nil
}
