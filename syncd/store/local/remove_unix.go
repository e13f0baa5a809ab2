//go:build unix

package local

import (
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// removeEmpty removes an empty directory. Root.Remove would also take an object that has just replaced it.
func removeEmpty(root *os.Root, name string) error {
	parent, err := root.Open(path.Dir(name) + "/.")
	if err != nil {
		return err
	}
	defer parent.Close()
	return unix.Unlinkat(int(parent.Fd()), path.Base(name), unix.AT_REMOVEDIR)
}
