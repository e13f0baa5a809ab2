//go:build darwin || (linux && portablemount)

package mount

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// The kernel may remember nothing, since it can't be told to forget.

func (*fileSystem) timeout(*node) time.Duration                   { return 0 }
func (*fileSystem) attrTimeout(*node, *unix.Stat_t) time.Duration { return 0 }

// note tells the folder of a change to a name, since nothing can watch underneath the mount.
func (fs *fileSystem) note(parent *node, name string) {
	if dir := fs.path(parent); dir != "" {
		fs.noted(path.Join(dir, name))
	}
}

// noteNode leaves out the root, whose path would say that anything may have changed.
func (fs *fileSystem) noteNode(n *node) {
	if p := fs.latestPath(n); p != "" && p != "." {
		fs.noted(p)
	}
}

// at calls fn, under the lock, with a node and its place.
func (fs *fileSystem) at(id uint64, fn func(n *node, at *place) error) fuse.Status {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	n := fs.nodes[id]
	at, err := fs.locate(n)
	if err != nil {
		return fuse.ToStatus(err)
	}
	defer unix.Close(at.fd)
	return fuse.ToStatus(fn(n, &at))
}

// Mknod makes only regular files: for the rest, macOS has no call that starts from a descriptor.
func (fs *fileSystem) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	if in.Mode&unix.S_IFMT != unix.S_IFREG {
		return fuse.EPERM
	}
	return fs.enter(in.NodeId, name, out, func(dir int) error { return makeFile(dir, name, in.Mode&0o7777) })
}

func (fs *fileSystem) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	return fs.enter(in.NodeId, name, out, func(dir int) error {
		at, err := fs.locate(fs.nodes[in.Oldnodeid])
		if err != nil {
			return err
		}
		defer unix.Close(at.fd)
		return unix.Linkat(at.fd, at.name, dir, name, 0)
	})
}

func (fs *fileSystem) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, status fuse.Status) {
	status = fs.at(in.NodeId, func(_ *node, at *place) error {
		buf := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(at.fd, at.name, buf)
		target = buf[:max(n, 0)]
		return err
	})
	return target, status
}

func (fs *fileSystem) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	if status, virtual := fs.ifVirtual(in.NodeId, func(n *node, vn *virtualNode) error { return fs.readVirtualDir(n, vn, in.Offset, out) }); virtual {
		return status
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.files[in.Fh]
	if f == nil {
		return fuse.EBADF
	}
	err := fs.connect(f)
	if err == nil && (in.Offset == 0 || f.names == nil) {
		err = f.list()
	}
	if err == nil {
		err = f.readDir(in.Offset, out)
	}
	return fuse.ToStatus(err)
}

// list adds the names that are new in a directory. Another process may be half-way through the old ones.
func (f *openFile) list() error {
	fd, err := dup(f.fd)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), "")
	defer dir.Close()
	_, seekErr := dir.Seek(0, io.SeekStart)
	names, err := dir.Readdirnames(-1)
	if err := cmp.Or(seekErr, err); err != nil {
		return err
	}
	known := map[string]bool{}
	for _, name := range f.names {
		known[name] = true
	}
	f.names = append(f.names, slices.DeleteFunc(append([]string{".", ".."}, names...), func(name string) bool { return known[name] })...)
	return nil
}

// readDir answers with those names, from an offset on, that are still there.
func (f *openFile) readDir(offset uint64, out *fuse.DirEntryList) error {
	for ; offset < uint64(len(f.names)); offset++ {
		name, st := f.names[offset], unix.Stat_t{Mode: unix.S_IFDIR}
		if name != "." && name != ".." { // either may lead into the mount
			if err := unix.Fstatat(f.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
				continue
			} else if err != nil {
				return err
			}
		}
		if !out.AddDirEntry(fuse.DirEntry{Name: name, Mode: kindOf(&st), Ino: st.Ino, Off: offset + 1}) {
			break
		}
	}
	return nil
}
