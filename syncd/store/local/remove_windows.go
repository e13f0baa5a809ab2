package local

import (
	"os"
	"path/filepath"
	"syscall"
)

// removeEmpty removes an empty directory. Root.Remove would also take an object that has just replaced it.
func removeEmpty(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return syscall.ENOTDIR
	}
	return syscall.Rmdir(filepath.Join(root.Name(), name))
}
