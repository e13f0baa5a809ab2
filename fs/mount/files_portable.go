//go:build darwin || (linux && portablemount)

package mount

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// io calls fn, without the lock, with a handle's real descriptor.
func (fs *fileSystem) io(handle uint64, fn func(fd int) error) fuse.Status {
	fs.mu.Lock()
	f, err := fs.files[handle], error(unix.EBADF)
	if f != nil {
		err = fs.connect(f)
	}
	fs.mu.Unlock()
	if err != nil {
		return fuse.ToStatus(err)
	}
	return fuse.ToStatus(fn(f.fd))
}

func (fs *fileSystem) Read(_ <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	if vn := fs.virtualNode(in.NodeId); vn != nil {
		return vn.content.read(fs.shelf, vn.file.Hash, in)
	}
	var n int
	status := fs.io(in.Fh, func(fd int) (err error) {
		n, err = unix.Pread(fd, buf[:min(len(buf), int(in.Size))], int64(in.Offset))
		return err
	})
	return fuse.ReadResultData(buf[:max(n, 0)]), status
}

func (fs *fileSystem) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	var n int
	status := fs.io(in.Fh, func(fd int) (err error) {
		offset := int64(in.Offset)
		if in.Flags&unix.O_APPEND != 0 && in.WriteFlags&fuse.WRITE_CACHE == 0 {
			if offset, err = unix.Seek(fd, 0, unix.SEEK_END); err != nil {
				return err
			}
		}
		n, err = unix.Pwrite(fd, data, offset)
		return err
	})
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.noteNode(fs.nodes[in.NodeId])
	return uint32(max(n, 0)), status
}

func (fs *fileSystem) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if fs.virtualNode(in.NodeId) != nil {
		return fuse.OK
	}
	return fs.io(in.Fh, unix.Fsync)
}

func (fs *fileSystem) FsyncDir(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return fs.Fsync(cancel, in)
}
