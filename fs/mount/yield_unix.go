//go:build linux || darwin

package mount

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
)

// This file has the changes that meet the virtual layer. A skill refuses them; a category or an old name gives way.
// Its nodes turn real, since after ESTALE the kernel can't retry a call that is relative to an open directory.

// remainsTime is how long a removal may pause between two files.
const remainsTime = 5 * time.Second

// remains is an old name that is being removed. rm has listed its files, and would complain if they all went with the first.
type remains struct {
	folder.Shelved
	removed map[string]bool
	end     *time.Timer
}

// yielding returns the view of a virtual node that may be changed.
func (fs *fileSystem) yielding(n *node) (view, error) {
	if top, _, _ := strings.Cut(fs.path(n), "/"); top == reportDir {
		return view{}, unix.EROFS
	}
	v, err := fs.viewOf(n)
	if err == nil && !v.yields() {
		err = unix.EROFS
	}
	return v, err
}

// giveWay makes a node real and empty, if it is virtual.
func (fs *fileSystem) giveWay(n *node) error {
	if !fs.settle(n) {
		return nil
	}
	v, err := fs.yielding(n)
	if err != nil {
		return err
	}
	if err := fs.realize(n); err != nil || v.category {
		return err
	}
	fs.vacate(v.oldName)
	// Whoever has seen a directory, as mkdir -p does, will count on it.
	for other := range fs.virtual {
		if other.kind == unix.S_IFDIR && strings.HasPrefix(fs.path(other), v.oldName+"/") {
			err = cmp.Or(err, fs.realize(other))
		}
	}
	return err
}

// beforeWrite is giveWay for a request.
func (fs *fileSystem) beforeWrite(id uint64) fuse.Status {
	status, _ := fs.ifVirtual(id, func(n *node, _ *virtualNode) error { return fs.giveWay(n) })
	return status
}

// realize creates a virtual node, and those above it, in the real folder.
func (fs *fileSystem) realize(n *node) error {
	if !fs.settle(n) {
		return nil
	}
	if err := fs.realize(n.parent); err != nil {
		return err
	}
	dir, st, err := fs.handle(n.parent)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	if n.kind == unix.S_IFDIR {
		err = unix.Mkdirat(dir, n.name, fs.virtual[n].mode())
	} else {
		err = makeFile(dir, n.name, fs.virtual[n].mode())
	}
	if err = cmp.Or(err, unix.Fstatat(dir, n.name, &st, unix.AT_SYMLINK_NOFOLLOW)); err == nil {
		fs.adopt(n, &st)
		fs.note(n.parent, n.name)
	}
	return err
}

func makeFile(dir int, name string, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// vacate ends an old name. Given none, it does nothing.
func (fs *fileSystem) vacate(oldName string) {
	if r := fs.remains[oldName]; r != nil {
		r.end.Stop()
		delete(fs.remains, oldName)
	} else if oldName != "" {
		fs.shelf.Vacate(folder.Compose(oldName))
	}
}

// makeRoom prepares a virtual directory for a new entry.
func (fs *fileSystem) makeRoom(dir *node, name string) error {
	// Python and vim leave these behind when they only read, and do without them.
	if swap, _ := path.Match(".*.sw?", name); swap || name == "__pycache__" {
		return unix.EROFS
	}
	return fs.giveWay(dir)
}

// beforeEntry is makeRoom for a request.
func (fs *fileSystem) beforeEntry(id uint64, name string) fuse.Status {
	status, _ := fs.ifVirtual(id, func(dir *node, _ *virtualNode) error { return fs.makeRoom(dir, name) })
	return status
}

// setVirtualAttr lets a change of mode or time pass without effect. It comes before a copy
// into a directory or the run of a script, and is no reason to end an old name.
func (fs *fileSystem) setVirtualAttr(n *node, vn *virtualNode, out *fuse.AttrOut) error {
	if _, err := fs.yielding(n); err != nil {
		return err
	}
	return fs.virtualAttr(n, vn, out)
}

func (fs *fileSystem) removeVirtual(n *node) error {
	v, err := fs.yielding(n)
	if err != nil {
		return err
	}
	if inner, ok := strings.CutPrefix(fs.path(n), v.oldName+"/"); ok {
		r := fs.remainsOf(v.oldName)
		r.removed[spelledIn(r.Files, inner)] = true
	} else {
		fs.vacate(v.oldName)
	}
	fs.detach(n)
	return nil
}

// remainsOf begins or prolongs the removal of an old name. If it stops half-way, a real directory is left.
func (fs *fileSystem) remainsOf(oldName string) *remains {
	if r := fs.remains[oldName]; r != nil {
		r.end.Reset(remainsTime)
		return r
	}
	r := &remains{removed: map[string]bool{}}
	r.Shelved, _ = fs.shelf.At(folder.Compose(oldName))
	fs.shelf.Vacate(folder.Compose(oldName))
	r.end = time.AfterFunc(remainsTime, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if fs.remains[oldName] == r {
			_ = fs.giveWay(fs.find(oldName)) // failing that, the name is simply gone
			delete(fs.remains, oldName)
		}
	})
	fs.remains[oldName] = r
	return r
}
