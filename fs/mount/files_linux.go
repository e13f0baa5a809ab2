//go:build !portablemount

package mount

import (
	"cmp"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// zeroMessage answers an open so that the kernel sends no more of them, if it is able to do without.
func (fs *fileSystem) zeroMessage(capability uint64) fuse.Status {
	if fs.settings.Flags64()&capability != 0 {
		return fuse.ENOSYS
	}
	return fuse.OK
}

func (fs *fileSystem) Open(_ <-chan struct{}, _ *fuse.OpenIn, _ *fuse.OpenOut) fuse.Status {
	return fs.zeroMessage(fuse.CAP_NO_OPEN_SUPPORT)
}

// Flush is refused for good, or every close would be a message. Writes are never buffered here.
func (fs *fileSystem) Flush(_ <-chan struct{}, _ *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// io opens a node's real file for one request, and calls fn without the lock.
func (fs *fileSystem) io(id uint64, flags int, fn func(fd int) error) fuse.Status {
	if flags&unix.O_ACCMODE != unix.O_RDONLY {
		if status := fs.beforeWrite(id); !status.Ok() {
			return status
		}
	}
	var fd int
	status := fs.with(id, func(n *node, handle int, st *unix.Stat_t) (err error) {
		switch {
		case n.successor == nil || flags&unix.O_ACCMODE == unix.O_RDONLY:
			fd, err = reopen(handle, st.Mode, flags)
		case flags&unix.O_APPEND != 0:
			// The file was opened in the instant that an update replaced it. An
			// append belongs to the new version; any other write must not seem to succeed.
			fd, err = fs.openPath(*n.successor, flags|unix.O_NONBLOCK)
		default:
			err = unix.ESTALE
		}
		return err
	})
	if !status.Ok() {
		return status
	}
	return fuse.ToStatus(cmp.Or(fn(fd), unix.Close(fd)))
}

func (fs *fileSystem) Read(_ <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	if vn := fs.virtualNode(in.NodeId); vn != nil {
		return vn.content.read(fs.shelf, vn.file.Hash, in)
	}
	var n int
	status := fs.io(in.NodeId, unix.O_RDONLY, func(fd int) (err error) {
		n, err = unix.Pread(fd, buf[:min(len(buf), int(in.Size))], int64(in.Offset))
		return err
	})
	return fuse.ReadResultData(buf[:max(n, 0)]), status
}

func (fs *fileSystem) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	flags := unix.O_WRONLY
	if in.WriteFlags&fuse.WRITE_CACHE == 0 { // the write-back of a mapped page has its own offset
		flags |= int(in.Flags) & unix.O_APPEND
	}
	var n int
	status := fs.io(in.NodeId, flags, func(fd int) (err error) {
		n, err = unix.Pwrite(fd, data, int64(in.Offset))
		return err
	})
	return uint32(max(n, 0)), status
}

func (fs *fileSystem) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if fs.virtualNode(in.NodeId) != nil {
		return fuse.OK
	}
	return fs.io(in.NodeId, unix.O_RDONLY, unix.Fsync)
}

func (fs *fileSystem) FsyncDir(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return fs.Fsync(cancel, in)
}

func (fs *fileSystem) Fallocate(_ <-chan struct{}, in *fuse.FallocateIn) fuse.Status {
	return fs.io(in.NodeId, unix.O_WRONLY, func(fd int) error {
		return unix.Fallocate(fd, in.Mode, int64(in.Offset), int64(in.Length))
	})
}

func (fs *fileSystem) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	if vn := fs.virtualNode(in.NodeId); vn != nil {
		return fuse.ToStatus(vn.seek(in, out))
	}
	return fs.io(in.NodeId, unix.O_RDONLY, func(fd int) error {
		offset, err := unix.Seek(fd, int64(in.Offset), int(in.Whence))
		out.Offset = uint64(offset)
		return err
	})
}

func (fs *fileSystem) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if status, virtual := fs.ifVirtual(in.NodeId, func(n *node, vn *virtualNode) error { return fs.virtualAttr(n, vn, out) }); virtual {
		return status
	}
	return fs.with(in.NodeId, func(n *node, _ int, st *unix.Stat_t) error {
		fillAttr(&out.Attr, st)
		out.SetTimeout(fs.attrTimeout(n, st))
		return nil
	})
}

func (fs *fileSystem) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if size, ok := in.GetSize(); ok {
		if status := fs.io(in.NodeId, unix.O_WRONLY, func(fd int) error { return unix.Ftruncate(fd, int64(size)) }); !status.Ok() {
			return status
		}
	}
	if status, virtual := fs.ifVirtual(in.NodeId, func(n *node, vn *virtualNode) error { return fs.setVirtualAttr(n, vn, out) }); virtual {
		return status
	}
	return fs.with(in.NodeId, func(n *node, fd int, st *unix.Stat_t) error {
		if err := cmp.Or(setMode(fd, in), setOwner(fd, in), setTimes(fd, in), unix.Fstat(fd, st)); err != nil {
			return err
		}
		fillAttr(&out.Attr, st)
		out.SetTimeout(fs.attrTimeout(n, st))
		return nil
	})
}

func setMode(fd int, in *fuse.SetAttrIn) error {
	if mode, ok := in.GetMode(); ok {
		return unix.Chmod(procPath(fd), mode)
	}
	return nil
}

func setOwner(fd int, in *fuse.SetAttrIn) error {
	uid, setUID := in.GetUID()
	gid, setGID := in.GetGID()
	if !setUID && !setGID {
		return nil
	}
	return unix.Fchownat(fd, "", int(int32(uid)), int(int32(gid)), unix.AT_EMPTY_PATH)
}

func setTimes(fd int, in *fuse.SetAttrIn) error {
	if in.Valid&(fuse.FATTR_ATIME|fuse.FATTR_MTIME) == 0 {
		return nil
	}
	spec := func(set, now uint32, sec uint64, nsec uint32) unix.Timespec {
		switch {
		case in.Valid&now != 0:
			return unix.Timespec{Nsec: unix.UTIME_NOW}
		case in.Valid&set != 0:
			return unix.NsecToTimespec(int64(sec)*1e9 + int64(nsec))
		}
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	}
	times := []unix.Timespec{
		spec(fuse.FATTR_ATIME, fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec),
		spec(fuse.FATTR_MTIME, fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec),
	}
	return unix.UtimesNanoAt(fd, "", times, unix.AT_EMPTY_PATH)
}

// seek answers SEEK_DATA and SEEK_HOLE for a file that has no holes.
func (vn *virtualNode) seek(in *fuse.LseekIn, out *fuse.LseekOut) error {
	if in.Offset >= uint64(vn.file.Size) {
		return unix.ENXIO
	}
	if out.Offset = in.Offset; in.Whence == unix.SEEK_HOLE {
		out.Offset = uint64(vn.file.Size)
	}
	return nil
}
