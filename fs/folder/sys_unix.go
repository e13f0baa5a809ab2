//go:build unix

package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

func executable(info fs.FileInfo, _ bool) bool { return info.Mode()&0o100 != 0 }

func nameless(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }

// lock takes the directory itself, so that it holds between homes and leaves nothing behind.
func lock(root *os.Root) (io.Closer, error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	// Any other error is from a file system that can't lock a directory, as NFS can't.
	if errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		defer dir.Close()
		return nil, Taken(lockOwner(dir))
	}
	return dir, nil
}

func syncOne(root *os.Root, name string) error {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func openRoot(path string) (*os.Root, error) { return os.OpenRoot(path) }

// inUse reports whether replacing the file must wait.
func inUse(file *os.File) bool { return HasWriter(file) }

func watchTree(string, *watcher) (io.Closer, error) { return nil, errors.ErrUnsupported }
