package folder

import (
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
)

// top is the folder's root. It never asks the system for ".", which on macOS leads from a covered
// directory into the mount, and uses a descriptor that was opened before mounting instead.
type top struct {
	root *os.Root
	dir  *os.File
	mu   sync.Mutex // guards dir's offset
}

// itself is never true on Windows, which has no mount and can't rewind a directory.
func itself(dir string) bool { return dir == "." && runtime.GOOS != "windows" }

func (t *top) readDir(dir string) ([]fs.DirEntry, error) {
	if !itself(dir) {
		return readDir(t.root, dir)
	}
	return rewound(t, sortedEntries)
}

func (t *top) readNames(dir string) ([]string, error) {
	if !itself(dir) {
		return readNames(t.root, dir)
	}
	return rewound(t, func(d *os.File) ([]string, error) { return d.Readdirnames(-1) })
}

func rewound[T any](t *top, read func(*os.File) ([]T, error)) ([]T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := t.dir.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return read(t.dir)
}

func (t *top) lstat(name string) (fs.FileInfo, error) {
	if itself(name) {
		return t.dir.Stat()
	}
	return t.root.Lstat(name)
}

func (t *top) sync(name string) error {
	if itself(name) {
		return t.dir.Sync()
	}
	return syncOne(t.root, name)
}
