//go:build darwin || (linux && portablemount)

package mount

import (
	"cmp"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// strategy is what a fileSystem needs for ordinary opens. It is guarded by mu.
type strategy struct {
	noted func(path string)

	files    map[uint64]*openFile // by handle
	lastFile uint64
}

// openFile is a file or directory that the kernel has open. macOS shares one among processes.
type openFile struct {
	node  *node
	fd    int // -1 for a link, and while the node is virtual
	write bool
	names []string // of a directory: all that it has been seen to hold, so that no offset ever moves
}

// add gives a file its handle.
func (fs *fileSystem) add(f *openFile, out *fuse.OpenOut) {
	if fs.files == nil {
		fs.files = map[uint64]*openFile{}
	}
	fs.lastFile++
	fs.files[fs.lastFile], out.Fh = f, fs.lastFile
}

// connect gives a file its real descriptor, if it has none.
func (fs *fileSystem) connect(f *openFile) error {
	if f.fd >= 0 {
		return nil
	}
	at, err := fs.locate(f.node)
	if err != nil {
		return err
	}
	defer unix.Close(at.fd)
	fd, err := at.open(f.write)
	if err == nil {
		f.use(fd)
	}
	return err
}

// use also lends the descriptor to the node, for requests that carry no handle.
func (f *openFile) use(fd int) {
	if f.fd = fd; f.node.kept == 0 && f.node.id != fuse.FUSE_ROOT_ID {
		kept, _ := dup(fd) // without it, the node is reached only while it has its name
		f.node.kept = int32(max(kept, 0))
	}
}

// hasWriter goes by the inode, which may have other names: links, or the same one in another case.
func (fs *fileSystem) hasWriter(p string) bool {
	var st unix.Stat_t
	for _, f := range fs.files {
		if !f.write {
			continue
		}
		if st.Mode == 0 && unix.Fstatat(fs.dir, p, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
			return false
		}
		if f.node.is(&st) {
			return true
		}
	}
	return false
}

func (fs *fileSystem) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := &openFile{node: fs.nodes[in.NodeId], fd: -1, write: in.Flags&unix.O_ACCMODE != unix.O_RDONLY}
	virtual := fs.settle(f.node)
	if link := f.node != nil && f.node.kind == unix.S_IFLNK; !f.write && (virtual || link) { // macOS opens a link to copy it
		fs.add(f, out)
		return fuse.OK
	}
	// An old name gives way now, or macOS would write whole pages of what it showed.
	if err := fs.giveWay(f.node); err != nil {
		return fuse.ToStatus(err)
	}
	if err := fs.connect(f); err != nil {
		return fuse.ToStatus(err)
	}
	if virtual || f.node.successor != nil { // the kernel has the size of another file
		out.OpenFlags = openAfresh
	}
	fs.add(f, out)
	return fuse.OK
}

func (fs *fileSystem) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return fs.Open(cancel, in, out)
}

// Create keeps the descriptor that made the file, since cp and git write to files that they have created read-only.
func (fs *fileSystem) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	if status := fs.beforeEntry(in.NodeId, name); !status.Ok() {
		return status
	}
	return fs.with(in.NodeId, func(parent *node, dir int, _ *unix.Stat_t) error {
		flags := int(in.Flags) & (unix.O_EXCL | unix.O_TRUNC)
		fd, err := unix.Openat(dir, name, flags|unix.O_CREAT|unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, in.Mode&0o7777)
		if err != nil {
			return err
		}
		fs.note(parent, name)
		if err := fs.lookup(parent, dir, name, &out.EntryOut); err != nil {
			return cmp.Or(err, unix.Close(fd))
		}
		f := &openFile{node: fs.nodes[out.NodeId], write: in.Flags&unix.O_ACCMODE != unix.O_RDONLY}
		f.use(fd)
		fs.add(f, &out.OpenOut)
		return nil
	})
}

func (fs *fileSystem) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.files[in.Fh]
	delete(fs.files, in.Fh)
	if f == nil || f.fd < 0 {
		return
	}
	_ = unix.Close(f.fd)
	if f.write { // the save is complete
		fs.noteNode(f.node)
	}
	for _, other := range fs.files {
		if other.node == f.node {
			return
		}
	}
	f.node.release()
}

func (fs *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { fs.Release(nil, in) }

// Flush is refused for good, to save a message at every close. Writes are never buffered here.
func (fs *fileSystem) Flush(_ <-chan struct{}, _ *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// OnUnmount closes what a forced unmount has left open.
func (fs *fileSystem) OnUnmount() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.files {
		_ = unix.Close(f.fd)
	}
	clear(fs.files)
}
