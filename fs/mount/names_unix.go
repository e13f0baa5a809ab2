//go:build linux || darwin

package mount

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
)

// fileSystem answers the kernel from the real folder. This file has the requests that concern names.
type fileSystem struct {
	fuse.RawFileSystem
	*tree
	strategy

	shelf      folder.Shelf // may be nil
	categories bool
	remains    map[string]*remains // by path; guarded by mu
	dropName   func(parent *node, name string)
}

func newFileSystem(dir int, shelf folder.Shelf, categories bool) *fileSystem {
	return &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), tree: newTree(dir),
		shelf: shelf, categories: categories, remains: map[string]*remains{},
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
	if status := fs.beforeEntry(id, name); !status.Ok() {
		return status
	}
	return fs.with(id, func(parent *node, dir int, _ *unix.Stat_t) error {
		if err := create(dir); err != nil {
			return err
		}
		fs.note(parent, name)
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

func (fs *fileSystem) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error { return unix.Mkdirat(dir, name, in.Mode) })
}

func (fs *fileSystem) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error { return unix.Symlinkat(target, dir, name) })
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
	defer fs.note(fs.nodes[id], name)
	return fuse.ToStatus(fs.displace(n, func() error { return unix.Unlinkat(dir, name, flags) }))
}
