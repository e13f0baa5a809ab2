// Package local is a store in a directory, which several machines may share.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"skillclaw/platform/durable"
	"skillclaw/syncd/store"
)

// Store is the directory at this path. The directory must exist: a missing one
// is a share that isn't mounted, not an empty store.
type Store string

// Get implements store.Store.
func (s Store) Get(_ context.Context, key string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(key, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, store.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, store.ErrTooLarge
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// Create implements store.Store.
func (s Store) Create(_ context.Context, key string, data []byte) error {
	path := filepath.Join(string(s), filepath.FromSlash(key))
	mode, err := s.makeDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	err = durable.Create(path, data, mode&0o666)
	if errors.Is(err, fs.ErrExist) {
		return store.ErrExists
	}
	return err
}

// Put implements store.Store.
func (s Store) Put(ctx context.Context, key string, data []byte) (string, error) {
	path := filepath.Join(string(s), filepath.FromSlash(key))
	mode, err := s.makeDir(filepath.Dir(path))
	if err == nil {
		err = durable.WriteFile(path, data, mode&0o666)
	}
	if err != nil {
		return "", err
	}
	info, err := s.Stat(ctx, key)
	return info.Tag, err
}

// Stat implements store.Store.
func (s Store) Stat(_ context.Context, key string) (store.Info, error) {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return store.Info{}, err
	}
	defer root.Close()
	info, err := root.Stat(key)
	if errors.Is(err, fs.ErrNotExist) {
		return store.Info{}, store.ErrNotFound
	}
	if err != nil {
		return store.Info{}, err
	}
	return describe(key, info), nil
}

func describe(key string, info fs.FileInfo) store.Info {
	return store.Info{Key: key, Size: info.Size(), Tag: fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano()), Modified: info.ModTime()}
}

// List implements store.Store.
func (s Store) List(_ context.Context, prefix string) (found []store.Info, err error) {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), strings.TrimSuffix(prefix, "/"), func(key string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".tmp-") {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				found = append(found, describe(key, info))
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	slices.SortFunc(found, func(a, b store.Info) int { return strings.Compare(a.Key, b.Key) })
	return found, err
}

// Delete implements store.Store.
func (s Store) Delete(_ context.Context, key string) error {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(key); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// DropOld implements store.Store.
func (s Store) DropOld(context.Context, string) error { return nil }

// makeDir makes a directory below the root and returns its mode. Directories
// take their parent's mode whatever the umask, so that everyone who may write
// to the root may write to the log.
func (s Store) makeDir(dir string) (fs.FileMode, error) {
	info, err := os.Stat(dir)
	if err == nil {
		return info.Mode(), nil
	}
	if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Clean(string(s)) {
		return 0, err
	}
	mode, err := s.makeDir(filepath.Dir(dir))
	if err != nil {
		return 0, err
	}
	if err := os.Mkdir(dir, mode.Perm()); err != nil && !errors.Is(err, fs.ErrExist) {
		return 0, err
	}
	_ = os.Chmod(dir, mode) // refused to the loser of a race, and by shares that have no modes
	return mode, durable.SyncDir(filepath.Dir(dir))
}

// Watch implements store.Watcher.
func (s Store) Watch(ctx context.Context, prefix string) (<-chan struct{}, error) {
	dir := filepath.Join(string(s), filepath.FromSlash(prefix))
	if _, err := s.makeDir(dir); err != nil {
		return nil, err
	}
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := w.Add(dir); err != nil {
		return nil, errors.Join(fmt.Errorf("watch %s: %w", dir, err), w.Close())
	}
	created := make(chan struct{}, 1)
	go func() {
		defer w.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-w.Errors: //nolint:errcheck // events were lost, so look
			case event := <-w.Events:
				if !event.Has(fsnotify.Create) || strings.HasPrefix(filepath.Base(event.Name), ".") {
					continue
				}
			}
			select {
			case created <- struct{}{}:
			default:
			}
		}
	}()
	return created, nil
}
