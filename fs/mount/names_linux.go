//go:build !portablemount

package mount

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// What is watched is cached until we say otherwise.
	watchedTimeout = 365 * 24 * time.Hour
	// The rest, such as a node_modules, may change underneath unnoticed.
	unwatchedTimeout = 200 * time.Millisecond
)

// strategy is what a fileSystem needs to leave opens and scans to the kernel.
type strategy struct {
	watched  func(dir string) bool
	settings *fuse.InitIn
}

func (fs *fileSystem) Init(server *fuse.Server) { fs.settings = server.KernelSettings() }

// timeout is how long the kernel may remember what is in dir.
func (fs *fileSystem) timeout(dir *node) time.Duration {
	if fs.watched(fs.path(dir)) {
		return watchedTimeout
	}
	return unwatchedTimeout
}

// attrTimeout is how long the kernel may remember a node's attributes, and with them its content.
func (fs *fileSystem) attrTimeout(n *node, st *unix.Stat_t) time.Duration {
	switch {
	case n.kind == unix.S_IFDIR:
		return fs.timeout(n)
	case st.Nlink != 1: // another name has another node, and may be written to
		return 0
	}
	return fs.timeout(n.parent)
}

// note has nothing to tell the folder, which watches the real files.
func (*fileSystem) note(*node, string) {}

func (fs *fileSystem) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	return fs.enter(in.NodeId, name, &out.EntryOut, func(dir int) error {
		flags := int(in.Flags) & (unix.O_ACCMODE | unix.O_EXCL | unix.O_TRUNC)
		fd, err := unix.Openat(dir, name, flags|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, in.Mode&0o7777)
		if err != nil {
			return err
		}
		return unix.Close(fd)
	})
}

// Tmpfile makes a node that has no name from the start.
func (fs *fileSystem) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	if status := fs.beforeWrite(in.NodeId); !status.Ok() {
		return status
	}
	return fs.with(in.NodeId, func(_ *node, dir int, st *unix.Stat_t) error {
		fd, err := unix.Openat(dir, ".", int(in.Flags)&unix.O_EXCL|unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, in.Mode&0o7777)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		if err := unix.Fstat(fd, st); err != nil {
			return err
		}
		kept, err := unix.Open(procPath(fd), unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		n := fs.newNode(st)
		n.kept, n.lookups, out.NodeId = int32(kept), 1, n.id
		fillAttr(&out.Attr, st)
		out.Nlink = 1 // the kernel takes one away
		return nil
	})
}

func (fs *fileSystem) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error { return unix.Mknodat(dir, name, in.Mode, int(in.Rdev)) })
}

func (fs *fileSystem) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error {
		fd, _, err := fs.handle(fs.nodes[in.Oldnodeid])
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		return unix.Linkat(unix.AT_FDCWD, procPath(fd), dir, name, unix.AT_SYMLINK_FOLLOW)
	})
}

func (fs *fileSystem) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, status fuse.Status) {
	status = fs.with(in.NodeId, func(_ *node, fd int, _ *unix.Stat_t) error {
		buf := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(fd, "", buf)
		target = buf[:max(n, 0)]
		return err
	})
	return target, status
}

func (fs *fileSystem) OpenDir(_ <-chan struct{}, _ *fuse.OpenIn, _ *fuse.OpenOut) fuse.Status {
	return fs.zeroMessage(fuse.CAP_NO_OPENDIR_SUPPORT)
}

// ReadDir passes the real directory's offsets on, so that it needs no state between requests.
func (fs *fileSystem) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	if status, virtual := fs.ifVirtual(in.NodeId, func(n *node, vn *virtualNode) error { return fs.readVirtualDir(n, vn, in.Offset, out) }); virtual {
		return status
	}
	return fs.io(in.NodeId, unix.O_RDONLY|unix.O_DIRECTORY, func(fd int) error {
		if _, err := unix.Seek(fd, int64(in.Offset), unix.SEEK_SET); err != nil {
			return err
		}
		var buf [8 << 10]byte
		n, err := unix.Getdents(fd, buf[:])
		for at := 0; at < n; {
			var entry fuse.DirEntry
			at += entry.Parse(buf[at:n])
			if !out.AddDirEntry(entry) {
				break
			}
		}
		return err
	})
}
