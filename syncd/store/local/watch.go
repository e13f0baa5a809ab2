package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watch implements store.Watcher.
func (s Store) Watch(ctx context.Context, prefix string) (<-chan struct{}, error) {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := inDir(root, path.Clean(prefix), func(*os.Root, fs.FileMode) error { return nil }); err != nil {
		return nil, err
	}
	dir := filepath.Join(string(s), filepath.FromSlash(prefix))
	if runtime.GOOS == "darwin" { // where a watch takes a descriptor for every commit
		return poll(ctx, dir), nil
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

// poll signals when a directory's time changes.
func poll(ctx context.Context, dir string) <-chan struct{} {
	modified := func() (t time.Time) {
		if info, err := os.Stat(dir); err == nil {
			t = info.ModTime()
		}
		return t
	}
	changed, last := make(chan struct{}, 1), modified()
	go func() {
		for tick := time.Tick(500 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if now := modified(); !now.Equal(last) && len(changed) == 0 {
				last = now
				changed <- struct{}{}
			}
		}
	}()
	return changed
}
