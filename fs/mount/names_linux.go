package mount

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
)

const (
	// What is watched is cached until we say otherwise.
	watchedTimeout = 365 * 24 * time.Hour
	// The rest, such as a node_modules, may change underneath unnoticed.
	unwatchedTimeout = 200 * time.Millisecond
)

// fileSystem answers the kernel from the real folder. This file has the requests that concern names.
type fileSystem struct {
	fuse.RawFileSystem
	*tree
	watched  func(dir string) bool
	settings *fuse.InitIn

	shelf      folder.Shelf // may be nil
	categories bool
	remains    map[string]*remains // by path; guarded by mu
	dropName   func(parent *node, name string)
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

func fillAttr(out *fuse.Attr, st *unix.Stat_t) {
	*out = fuse.Attr{
		Ino: st.Ino, Size: uint64(st.Size), Blocks: uint64(st.Blocks), Blksize: uint32(st.Blksize),
		Mode: st.Mode, Nlink: uint32(st.Nlink), Rdev: uint32(st.Rdev), Owner: fuse.Owner{Uid: st.Uid, Gid: st.Gid},
		Atime: uint64(st.Atim.Sec), Atimensec: uint32(st.Atim.Nsec),
		Mtime: uint64(st.Mtim.Sec), Mtimensec: uint32(st.Mtim.Nsec),
		Ctime: uint64(st.Ctim.Sec), Ctimensec: uint32(st.Ctim.Nsec),
	}
}

// with calls fn, under the lock, with a node and its handle.
func (fs *fileSystem) with(id uint64, fn func(n *node, fd int, st *unix.Stat_t) error) fuse.Status {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	n := fs.nodes[id]
	fd, st, err := fs.handle(n)
	if err != nil {
		return fuse.ToStatus(err)
	}
	defer unix.Close(fd)
	return fuse.ToStatus(fn(n, fd, &st))
}

// enter runs create in a directory, and then tells the kernel of the name.
func (fs *fileSystem) enter(id uint64, name string, out *fuse.EntryOut, create func(dir int) error) fuse.Status {
	if status, _ := fs.ifVirtual(id, func(dir *node, _ *virtualNode) error { return fs.makeRoom(dir, name) }); !status.Ok() {
		return status
	}
	return fs.with(id, func(parent *node, dir int, _ *unix.Stat_t) error {
		if err := create(dir); err != nil {
			return err
		}
		return fs.lookup(parent, dir, name, out)
	})
}

func (fs *fileSystem) lookup(parent *node, dir int, name string, out *fuse.EntryOut) error {
	var st unix.Stat_t
	out.SetEntryTimeout(fs.timeout(parent))
	if err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	n := fs.learn(parent, name, &st)
	out.NodeId = n.id
	fillAttr(&out.Attr, &st)
	out.SetAttrTimeout(fs.attrTimeout(n, &st))
	return nil
}

func (fs *fileSystem) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if status, virtual := fs.ifVirtual(in.NodeId, func(parent *node, _ *virtualNode) error { return fs.lookupVirtual(parent, name, out) }); virtual {
		return status
	}
	return fs.with(in.NodeId, func(parent *node, dir int, _ *unix.Stat_t) error {
		if err := fs.lookup(parent, dir, name, out); !errors.Is(err, unix.ENOENT) {
			return err
		}
		if fs.holdsSkills(parent) {
			return fs.lookupVirtual(parent, name, out)
		}
		fs.detach(fs.child(parent, name))
		return nil // an entry with no node lets the kernel cache the absence
	})
}

func (fs *fileSystem) Forget(id, lookups uint64) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.forget(id, lookups)
}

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

func (fs *fileSystem) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error { return unix.Mkdirat(dir, name, in.Mode) })
}

func (fs *fileSystem) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error { return unix.Mknodat(dir, name, in.Mode, int(in.Rdev)) })
}

func (fs *fileSystem) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error { return unix.Symlinkat(target, dir, name) })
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

func (fs *fileSystem) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return fs.remove(in.NodeId, name, 0)
}

func (fs *fileSystem) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return fs.remove(in.NodeId, name, unix.AT_REMOVEDIR)
}

func (fs *fileSystem) remove(id uint64, name string, flags int) fuse.Status {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	n := fs.child(fs.nodes[id], name)
	if fs.settle(n) {
		return fuse.ToStatus(fs.removeVirtual(n))
	}
	dir, _, err := fs.handle(fs.nodes[id])
	if err != nil {
		return fuse.ToStatus(err)
	}
	defer unix.Close(dir)
	return fuse.ToStatus(fs.displace(n, func() error { return unix.Unlinkat(dir, name, flags) }))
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

func (fs *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var st unix.Statfs_t
	err := unix.Fstatfs(fs.dir, &st)
	*out = fuse.StatfsOut{
		Blocks: st.Blocks, Bfree: st.Bfree, Bavail: st.Bavail, Files: st.Files, Ffree: st.Ffree,
		Bsize: uint32(st.Bsize), Frsize: uint32(st.Frsize), NameLen: uint32(st.Namelen),
	}
	return fuse.ToStatus(err)
}
