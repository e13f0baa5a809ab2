//go:build darwin || (linux && portablemount)

package mount

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Extended attributes belong to the real files, and are never synced. Without them, macOS would put a ._NAME beside each file.

// resourceFork is read and written in pieces, and go-fuse does not say which piece a reader wants.
const resourceFork = "com.apple.ResourceFork"

// xattr calls fn with a node opened. What can't be opened, such as a link, has no attributes and answers none.
func (fs *fileSystem) xattr(id uint64, none fuse.Status, fn func(fd int) (int, error)) (uint32, fuse.Status) {
	fd := -1
	fs.at(id, func(_ *node, at *place) (err error) {
		fd, err = at.open(false)
		return err
	})
	if fd < 0 {
		return 0, none
	}
	defer unix.Close(fd)
	size, err := fn(fd)
	return uint32(max(size, 0)), fuse.ToStatus(err)
}

func (fs *fileSystem) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	return fs.xattr(in.NodeId, fuse.ENOATTR, func(fd int) (int, error) {
		size, err := unix.Fgetxattr(fd, name, dest)
		if err == nil && name == resourceFork {
			return 0, unix.EPERM
		}
		return size, err
	})
}

func (fs *fileSystem) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dest []byte) (uint32, fuse.Status) {
	return fs.xattr(in.NodeId, fuse.OK, func(fd int) (int, error) { return unix.Flistxattr(fd, dest) })
}

func (fs *fileSystem) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, data []byte) fuse.Status {
	if name == resourceFork {
		return fuse.EPERM
	}
	flags := int(in.Flags) & (unix.XATTR_CREATE | unix.XATTR_REPLACE) // macOS adds some that only its kernel may use
	_, status := fs.xattr(in.NodeId, fuse.EPERM, func(fd int) (int, error) { return 0, unix.Fsetxattr(fd, name, data, flags) })
	return status
}

func (fs *fileSystem) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	_, status := fs.xattr(in.NodeId, fuse.ENOATTR, func(fd int) (int, error) { return 0, unix.Fremovexattr(fd, name) })
	return status
}
