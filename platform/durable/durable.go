// Package durable writes files so that a crash leaves the old content or the new, never a part.
package durable

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// WriteFile replaces path with data. It gets perm, and on Windows keeps its access list.
func WriteFile(path string, data []byte, perm os.FileMode) error {
	dir := filepath.Dir(path)
	tmp, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	if err = keepAccess(path, tmp.Name()); err == nil {
		_, err = tmp.Write(data)
	}
	if err := errors.Join(err, tmp.Chmod(perm), tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	if err := Rename(tmp.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// Rename is os.Rename that waits a moment for a program that has either file open.
func Rename(from, to string) error { return Retry(func() error { return os.Rename(from, to) }) }

// ReadFile is os.ReadFile that waits in the same way.
func ReadFile(path string) (data []byte, err error) {
	err = Retry(func() error { data, err = os.ReadFile(path); return err })
	return data, err
}

// SyncDir makes the names in dir durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a directory can't be flushed there
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
