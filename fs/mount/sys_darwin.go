package mount

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	macFUSELoader = "/Library/Filesystems/macfuse.fs/Contents/Resources/load_macfuse"
	macFUSEDevice = "/dev/macfuse0"
	mountTimeout  = 10 * time.Second

	renameExchange = unix.RENAME_SWAP
	// openAfresh has the kernel forget a file's pages and size. It raises a file event, so it is not for every open.
	openAfresh = fuse.FOPEN_PURGE_UBC | fuse.FOPEN_PURGE_ATTR
)

// loadMacFUSE makes sure of the kernel extension.
func loadMacFUSE() error {
	if _, err := os.Stat(macFUSELoader); err != nil {
		return errors.New("macFUSE 4 or later is not installed")
	}
	if _, err := os.Stat(macFUSEDevice); err != nil {
		ctx, cancel := context.WithTimeout(context.Background(), mountTimeout)
		defer cancel()
		_ = exec.CommandContext(ctx, macFUSELoader).Run() // it may claim success and load nothing
	}
	if _, err := os.Stat(macFUSEDevice); err != nil {
		return errors.New("macFUSE's kernel extension is not loaded; allow it in System Settings, under Privacy & Security")
	}
	return nil
}

// mount has a deadline, because go-fuse waits for ever if mount_macfuse ends without handing over the device.
func (m *Mount) mount() error {
	if err := loadMacFUSE(); err != nil {
		return err
	}
	if err := m.helper.tell(request{Op: opGuard, Mount: m.helper.source}); err != nil {
		return err
	}
	m.connection = rand.Text()[:6]
	done, late := make(chan error), make(chan struct{})
	go func() {
		select {
		case done <- m.attach():
		case <-late:
			_ = m.Unmount() // the folder is in plain mode by now
		}
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(mountTimeout):
		close(late)
		return errors.New("macFUSE did not mount the folder in time")
	}
}

func (m *Mount) attach() (err error) {
	m.server, err = fuse.NewServer(m.fs, m.path, &fuse.MountOptions{
		FsName: m.helper.source + "." + m.connection, MaxWrite: maxWrite,
		// macFUSE caches names whatever their timeout, unless it has nolocalcaches.
		Options:           []string{"nolocalcaches", "default_permissions", "nobrowse", "volname=SkillClaw"},
		ExtraCapabilities: fuse.CAP_RENAME_EXCL,
		Logger:            slog.NewLogLogger(m.helper.log.Handler(), slog.LevelDebug),
	})
	if err != nil {
		return fmt.Errorf("macFUSE: %w", err)
	}
	// The mount is complete only once it has been served. Server.WaitMount would enter it, so the table is asked.
	go m.serve()
	for start := time.Now(); len(m.listings()) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > mountTimeout/2 {
			_ = forceUnmount(m.path) // a mount that the table does not show could never be taken away
			return errors.New("macFUSE refused to mount the folder")
		}
	}
	return nil
}

// childProcess asks for no signal at the daemon's death, which macOS does not have. The child sees its pipe close.
func childProcess() (program string, attr *syscall.SysProcAttr, err error) {
	program, err = os.Executable()
	return program, &syscall.SysProcAttr{Setsid: true}, err
}

func renameAt(fromDir int, from string, toDir int, to string, flags uint32) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, flags)
}

func kindOf(st *unix.Stat_t) uint32 { return uint32(st.Mode) & unix.S_IFMT }

func fillAttr(out *fuse.Attr, st *unix.Stat_t) {
	*out = fuse.Attr{
		Ino: st.Ino, Size: uint64(st.Size), Blocks: uint64(st.Blocks), Blksize: uint32(st.Blksize),
		Mode: uint32(st.Mode), Nlink: uint32(st.Nlink), Rdev: uint32(st.Rdev), Owner: fuse.Owner{Uid: st.Uid, Gid: st.Gid},
		Atime: uint64(st.Atim.Sec), Atimensec: uint32(st.Atim.Nsec),
		Mtime: uint64(st.Mtim.Sec), Mtimensec: uint32(st.Mtim.Nsec),
		Ctime: uint64(st.Ctim.Sec), Ctimensec: uint32(st.Ctim.Nsec),
		Crtime_: uint64(st.Btim.Sec), Crtimensec_: uint32(st.Btim.Nsec),
	}
}

func (fs *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var st syscall.Statfs_t
	err := syscall.Fstatfs(fs.dir, &st)
	out.FromStatfsT(&st)
	return fuse.ToStatus(err)
}
