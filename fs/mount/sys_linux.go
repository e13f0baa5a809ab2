package mount

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	renameExchange = unix.RENAME_EXCHANGE
	openAfresh     = 0 // Linux drops a file's pages at every open, unless it is told to keep them
)

func (m *Mount) mount() error {
	probe, err := m.fs.openPath(".", unix.O_PATH)
	if err != nil {
		return fmt.Errorf("the mount needs Linux 5.8 or later: %w", err)
	}
	_ = unix.Close(probe)
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open /dev/fuse: %w", err)
	}
	if err := m.helper.tell(request{Op: opGuard, Mount: m.helper.source}); err != nil {
		return errors.Join(err, unix.Close(device))
	}
	// go-fuse can mount(2) by itself, but children would then inherit its descriptor and keep a dead mount alive.
	source, target := m.helper.source, fmt.Sprintf("/dev/fd/%d", device)
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=%d,group_id=%d,max_read=%d,default_permissions",
		device, os.Geteuid(), os.Getegid(), maxWrite)
	if unix.Mount(source, m.path, fsType, unix.MS_NOSUID|unix.MS_NODEV, options) != nil {
		_, target = unix.Close(device), m.path // an ordinary user mounts through fusermount
	}
	// Server.WaitMount is never called: it enters the mount.
	m.server, err = fuse.NewServer(m.fs, target, &fuse.MountOptions{
		Name: fsName, FsName: source, Options: []string{"default_permissions"}, MaxWrite: maxWrite,
		IgnoreSecurityLabels: true, DisableReadDirPlus: true, DisableSplice: true, EnableSymlinkCaching: true,
		Logger: slog.NewLogLogger(m.helper.log.Handler(), slog.LevelDebug),
	})
	for _, l := range listings(func(l listing) bool { return l.source == source && l.path == m.path }) {
		if m.connection = l.connection; err != nil {
			err = errors.Join(err, l.detach())
		}
	}
	if err == nil {
		go m.serve()
	}
	return err
}

func childProcess() (program string, attr *syscall.SysProcAttr, err error) {
	return "/proc/self/exe", &syscall.SysProcAttr{Setsid: true, Pdeathsig: daemonDied}, nil
}

func renameAt(fromDir int, from string, toDir int, to string, flags uint32) error {
	return unix.Renameat2(fromDir, from, toDir, to, uint(flags))
}

func kindOf(st *unix.Stat_t) uint32 { return st.Mode & unix.S_IFMT }

func fillAttr(out *fuse.Attr, st *unix.Stat_t) {
	*out = fuse.Attr{
		Ino: st.Ino, Size: uint64(st.Size), Blocks: uint64(st.Blocks), Blksize: uint32(st.Blksize),
		Mode: st.Mode, Nlink: uint32(st.Nlink), Rdev: uint32(st.Rdev), Owner: fuse.Owner{Uid: st.Uid, Gid: st.Gid},
		Atime: uint64(st.Atim.Sec), Atimensec: uint32(st.Atim.Nsec),
		Mtime: uint64(st.Mtim.Sec), Mtimensec: uint32(st.Mtim.Nsec),
		Ctime: uint64(st.Ctim.Sec), Ctimensec: uint32(st.Ctim.Nsec),
	}
}

func (fs *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var st unix.Statfs_t
	err := unix.Fstatfs(fs.dir, &st)
	*out = fuse.StatfsOut{
		Blocks: st.Blocks, Bfree: st.Bfree, Bavail: st.Bavail, Files: st.Files, Ffree: st.Ffree,
		Bsize: uint32(st.Bsize), Frsize: uint32(st.Frsize), NameLen: uint32(st.Namelen),
	}
	return fuse.ToStatus(err)
}
