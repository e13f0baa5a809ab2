package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func statOf(info fs.FileInfo) Stat {
	st := info.Sys().(*syscall.Stat_t)
	return Stat{Length: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(), Inode: st.Ino}
}

// openDir asks for O_NONBLOCK, or package os would spend four calls on setting and clearing it.
func openDir(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
}

func identityOf(root *os.Root) Identity {
	dir, err := openDir(root, ".")
	if err != nil {
		return Identity{}
	}
	defer dir.Close()
	var st unix.Statx_t
	if unix.Statx(int(dir.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME, &st) != nil || st.Mask&unix.STATX_BTIME == 0 {
		return Identity{}
	}
	return Identity{st.Ino, st.Btime.Sec*1e9 + int64(st.Btime.Nsec)}
}

// underneath returns a path to dir that a mount over it does not cover.
func underneath(dir *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", dir.Fd()) }

// HasWriter reports whether any process has the file open for writing: the kernel then refuses a read lease.
func HasWriter(file *os.File) (busy bool) {
	conn, err := file.SyscallConn()
	if err != nil || portable {
		return false
	}
	_ = conn.Control(func(fd uintptr) {
		_, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK)
		if err == nil {
			_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK)
		}
		busy = errors.Is(err, unix.EAGAIN) && !remote(fd)
	})
	return busy
}

// remote reports whether a file is on a file system that refuses leases it has not been delegated.
func remote(fd uintptr) bool {
	var st unix.Statfs_t
	if unix.Fstatfs(int(fd), &st) != nil {
		return false
	}
	kind := uint32(st.Type)
	return kind == unix.NFS_SUPER_MAGIC || kind == unix.CIFS_SUPER_MAGIC || kind == unix.SMB2_SUPER_MAGIC
}

func rename2(root *os.Root, from, to string, flags uint) error {
	fromDir, err := openDir(root, path.Dir(from))
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir := fromDir
	if path.Dir(to) != path.Dir(from) {
		if toDir, err = openDir(root, path.Dir(to)); err != nil {
			return err
		}
		defer toDir.Close()
	}
	return unix.Renameat2(int(fromDir.Fd()), path.Base(from), int(toDir.Fd()), path.Base(to), flags)
}

// place renames a file to a name that must be free.
func place(root *os.Root, from, to string) error {
	err := rename2(root, from, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) { // the file system lacks the flag
		return placeByCheck(root, from, to)
	}
	return err
}

// swap puts temp in place of name. It exchanges the two and then looks at what
// it took out, so that a save in the last instant is put back rather than lost.
func swap(root *os.Root, temp, name string, expected func(name string) bool) error {
	if portable {
		return swapByCheck(root, temp, name, expected)
	}
	err := rename2(root, temp, name, unix.RENAME_EXCHANGE)
	switch {
	case errors.Is(err, unix.EINVAL): // the file system lacks the flag
		return swapByCheck(root, temp, name, expected)
	case err != nil:
		return err
	case !expected(temp):
		return errors.Join(ErrChanged, rename2(root, temp, name, unix.RENAME_EXCHANGE))
	}
	return root.Remove(temp)
}

func syncAll(dir *os.File) error { return unix.Syncfs(int(dir.Fd())) }

// lockOwner describes the process that has locked a directory.
func lockOwner(dir *os.File) string {
	var st unix.Stat_t
	locks, err := os.ReadFile("/proc/locks")
	if err != nil || unix.Fstat(int(dir.Fd()), &st) != nil {
		return Owner("")
	}
	for line := range strings.Lines(string(locks)) {
		// 1: FLOCK ADVISORY WRITE pid major:minor:inode 0 EOF
		if f := strings.Fields(line); len(f) > 5 && f[1] == "FLOCK" && strings.HasSuffix(f[5], fmt.Sprintf(":%d", st.Ino)) {
			return Owner(f[4])
		}
	}
	return Owner("")
}

// Owner describes the daemon with the given pid, whose working directory is its home.
func Owner(pid string) string {
	if home, err := os.Readlink("/proc/" + pid + "/cwd"); pid != "" && err == nil {
		return fmt.Sprintf("the SkillClaw daemon of %s (pid %s)", home, pid)
	}
	return anotherDaemon
}
