//go:build darwin || (linux && portablemount)

package mount

import (
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// handleFlags open only a directory. Without O_PATH, any other inode is reached through its place.
const handleFlags = unix.O_RDONLY | unix.O_DIRECTORY

// openPath opens a real file without following any link, so that nothing outside the folder can be reached.
// It never asks the system for ".", which on macOS leads from a covered directory into the mount.
func (t *tree) openPath(p string, flags int) (int, error) {
	if p == "." {
		return dup(t.dir)
	}
	dir := t.dir
	if strings.Contains(p, "/") {
		var err error
		if dir, err = t.openPath(path.Dir(p), handleFlags); err != nil {
			return -1, err
		}
		defer unix.Close(dir)
	}
	return unix.Openat(dir, path.Base(p), flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

func dup(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

// place is how to reach an inode: by a name in the directory fd or, with no name, as fd itself.
type place struct {
	fd   int
	name string
	st   unix.Stat_t
}

// locate finds a node's inode. The caller closes the place's descriptor.
func (t *tree) locate(n *node) (at place, err error) {
	switch {
	case n == nil:
		return at, unix.ESTALE
	case t.settle(n):
		return at, unix.EROFS
	case n != t.root:
		if at, err = t.locateByName(n); err == nil || n.kept == 0 {
			return at, err
		}
	}
	fd, st, err := t.handle(n)
	return place{fd: fd, st: st}, err
}

func (t *tree) locateByName(n *node) (at place, err error) {
	p := t.latestPath(n)
	if p == "" {
		return at, unix.ENOENT
	}
	if at.fd, err = t.openPath(path.Dir(p), handleFlags); err != nil {
		return at, err
	}
	at.name = path.Base(p)
	err = unix.Fstatat(at.fd, at.name, &at.st, unix.AT_SYMLINK_NOFOLLOW)
	// A file that nobody has open was replaced after its lookup. macOS would not look again, so it gets the new version.
	if err == nil && n.successor != nil && n.kept == 0 && kindOf(&at.st) == unix.S_IFREG {
		n.inode = at.st.Ino
	}
	if err == nil && !n.is(&at.st) {
		err = unix.ESTALE
	}
	if err != nil {
		_ = unix.Close(at.fd)
	}
	return at, err
}

// latestPath returns a node's path, else its successor's, else "".
func (t *tree) latestPath(n *node) string {
	if n != nil && n.successor != nil {
		return *n.successor
	}
	return t.path(n)
}

// open opens a place's file or directory. A writer can read too, as macOS does to fill a page.
func (at *place) open(write bool) (int, error) {
	switch kind := kindOf(&at.st); {
	case kind != unix.S_IFREG && kind != unix.S_IFDIR:
		return -1, unix.EPERM
	case at.name == "" && write:
		return -1, unix.ESTALE // what is written to a file with no name would be lost
	case at.name == "":
		return dup(at.fd)
	case write:
		return unix.Openat(at.fd, at.name, unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	}
	return unix.Openat(at.fd, at.name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// displace runs a change that may take a node's name away. Those who have it open keep their descriptors.
func (t *tree) displace(n *node, change func() error) error {
	err := change()
	if n == nil || t.current(n) {
		return err
	}
	if p := t.path(n); n.kind == unix.S_IFREG && t.exists(p) {
		n.successor = &p
	}
	t.detach(n)
	return err
}
