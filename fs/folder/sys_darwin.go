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
