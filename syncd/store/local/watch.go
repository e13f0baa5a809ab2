package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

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
