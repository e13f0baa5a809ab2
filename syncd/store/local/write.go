package local

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"sync"
	"time"

	"skillclaw/platform/durable"
)

const (
	tmpPrefix = ".tmp-"
	maxTries  = 50 // each but the last was undone by a Delete that found the directory empty
)

// write puts data in a temporary file beside key, and has place give it its name.
func (s Store) write(key string, data []byte, place func(dir *os.Root, tmp, name string) error) error {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return err
	}
	defer root.Close()
	return inDir(root, path.Dir(key), func(dir *os.Root, mode fs.FileMode) error {
		tmp := fmt.Sprintf("%s%x", tmpPrefix, rand.Uint64())
		f, err := dir.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		defer durable.Retry(func() error { return dir.Remove(tmp) }) //nolint:errcheck // gone if it was renamed, and never listed if it stays
		_, err = f.Write(data)
		if err := errors.Join(err, f.Chmod(mode&0o666), f.Sync(), f.Close()); err != nil {
			return err
		}
		if err := place(dir, tmp, path.Base(key)); err != nil {
			return err
		}
		return syncDir(dir, ".")
	})
}

// stamp makes a file's time, and so its tag, unlike that of another written in the same tick of the clock.
func stamp(dir *os.Root, name string) (fs.FileInfo, error) {
	info, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	_ = dir.Chtimes(name, time.Time{}, info.ModTime().Add(rand.N(time.Millisecond))) // some shares refuse
	return dir.Lstat(name)
}

// inDir makes a directory and calls use in it, again if the directory is removed meanwhile.
func inDir(root *os.Root, name string, use func(dir *os.Root, mode fs.FileMode) error) (err error) {
	once := func() error {
		mode, made, err := makeDir(root, name)
		if err != nil {
			return err
		}
		dir, err := root.OpenRoot(name + "/.") // only a directory has a "."
		if err != nil {
			return err
		}
		defer dir.Close()
		err = use(dir, mode)
		// These come last, since a journal will have taken the new names along with the file.
		for _, name := range made {
			if err := syncDir(root, path.Dir(name)); err != nil && !absent(err) {
				return err
			}
		}
		return err
	}
	for range maxTries {
		if err = once(); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// making holds a mutex for each store, so that no goroutine copies a mode that another is about to set.
var making sync.Map

// makeDir makes a directory, and returns its mode and those that it had to make. Directories take
// their parent's mode whatever the umask, so that everyone who may write to the root may write to the log.
func makeDir(root *os.Root, name string) (fs.FileMode, []string, error) {
	mu, _ := making.LoadOrStore(root.Name(), new(sync.Mutex))
	mu.(*sync.Mutex).Lock()
	defer mu.(*sync.Mutex).Unlock()

	var missing []string
	info, err := root.Stat(name)
	for errors.Is(err, fs.ErrNotExist) && name != "." {
		missing, name = append([]string{name}, missing...), path.Dir(name)
		info, err = root.Stat(name)
	}
	if err != nil {
		return 0, nil, err
	}
	for _, name := range missing {
		if err := root.Mkdir(name, info.Mode().Perm()); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return 0, nil, err
		}
		_ = root.Chmod(name+"/.", info.Mode()) // refused by shares that have no modes
	}
	return info.Mode(), missing, nil
}

// syncDir makes the names in a directory durable.
func syncDir(root *os.Root, name string) error {
	if runtime.GOOS == "windows" {
		return nil // a directory can't be flushed there
	}
	dir, err := root.Open(name + "/.")
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
