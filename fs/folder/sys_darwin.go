package folder

import (
	"io/fs"
	"os"
	"syscall"
)

func statOf(info fs.FileInfo) Stat {
	st := info.Sys().(*syscall.Stat_t)
	return Stat{Length: st.Size, Mtime: st.Mtimespec.Nano(), Ctime: st.Ctimespec.Nano(), Inode: st.Ino}
}

func identityOf(root *os.Root) Identity {
	info, err := root.Lstat(".")
	if err != nil {
		return Identity{}
	}
	st := info.Sys().(*syscall.Stat_t)
	return Identity{st.Ino, st.Birthtimespec.Nano()}
}

func lockOwner(*os.File) string { return anotherDaemon }

// HasWriter can't tell on macOS, so a save is known by quiet alone.
func HasWriter(*os.File) bool { return false }

func place(root *os.Root, from, to string) error { return placeByCheck(root, from, to) }

func swap(root *os.Root, temp, name string, expected func(string) bool) error {
	return swapByCheck(root, temp, name, expected)
}
