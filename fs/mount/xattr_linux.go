//go:build !portablemount

package mount

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Extended attributes belong to the real files, and are never synced.

func (fs *fileSystem) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	if fs.virtualNode(in.NodeId) != nil {
		return 0, fuse.ENOATTR
	}
	return fs.readXAttr(in.NodeId, dest, func(path string, dest []byte) (int, error) { return unix.Getxattr(path, name, dest) })
}

func (fs *fileSystem) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dest []byte) (uint32, fuse.Status) {
	if fs.virtualNode(in.NodeId) != nil {
		return 0, fuse.OK
	}
	return fs.readXAttr(in.NodeId, dest, unix.Listxattr)
}

func (fs *fileSystem) readXAttr(id uint64, dest []byte, read func(path string, dest []byte) (int, error)) (uint32, fuse.Status) {
	var size int
	status := fs.with(id, func(_ *node, fd int, _ *unix.Stat_t) (err error) {
		size, err = read(procPath(fd), dest)
		return err
	})
	return uint32(max(size, 0)), status
}

func (fs *fileSystem) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, data []byte) fuse.Status {
	return fs.with(in.NodeId, func(_ *node, fd int, _ *unix.Stat_t) error {
		return unix.Setxattr(procPath(fd), name, data, int(in.Flags))
	})
}

func (fs *fileSystem) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return fs.with(in.NodeId, func(_ *node, fd int, _ *unix.Stat_t) error { return unix.Removexattr(procPath(fd), name) })
}
