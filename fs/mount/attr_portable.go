//go:build darwin || (linux && portablemount)

package mount

import (
	"cmp"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func (fs *fileSystem) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if status, virtual := fs.ifVirtual(in.NodeId, func(n *node, vn *virtualNode) error { return fs.virtualAttr(n, vn, out) }); virtual {
		return status
	}
	return fs.at(in.NodeId, func(_ *node, at *place) error {
		fillAttr(&out.Attr, &at.st)
		return nil
	})
}

func (fs *fileSystem) SetAttr(cancel <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if in.Valid&fuse.FATTR_SIZE != 0 {
		if status := fs.beforeWrite(in.NodeId); !status.Ok() {
			return status
		}
	}
	if status, virtual := fs.ifVirtual(in.NodeId, func(n *node, vn *virtualNode) error { return fs.setVirtualAttr(n, vn, out) }); virtual {
		return status
	}
	status := fs.at(in.NodeId, func(n *node, at *place) error {
		defer fs.noteNode(n)
		if err := fs.setSize(at, in); err != nil {
			return err
		}
		return cmp.Or(at.setMode(in), at.setOwner(in), at.setTimes(in))
	})
	if !status.Ok() {
		return status
	}
	return fs.GetAttr(cancel, &fuse.GetAttrIn{InHeader: in.InHeader}, out)
}

// setSize prefers the caller's own handle, whose rights outlast the file's name and mode.
func (fs *fileSystem) setSize(at *place, in *fuse.SetAttrIn) error {
	size, ok := in.GetSize()
	if !ok {
		return nil
	}
	handle, _ := in.GetFh()
	if f := fs.files[handle]; f != nil && f.write {
		return unix.Ftruncate(f.fd, int64(size))
	}
	fd, err := at.open(true)
	if err != nil {
		return err
	}
	return cmp.Or(unix.Ftruncate(fd, int64(size)), unix.Close(fd))
}

func (at *place) setMode(in *fuse.SetAttrIn) error {
	mode, ok := in.GetMode()
	switch {
	case !ok:
		return nil
	case at.name == "":
		return unix.Fchmod(at.fd, mode)
	}
	return unix.Fchmodat(at.fd, at.name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func (at *place) setOwner(in *fuse.SetAttrIn) error {
	uid, setUID := in.GetUID()
	gid, setGID := in.GetGID()
	switch {
	case !setUID && !setGID:
		return nil
	case at.name == "":
		return unix.Fchown(at.fd, int(int32(uid)), int(int32(gid)))
	}
	return unix.Fchownat(at.fd, at.name, int(int32(uid)), int(int32(gid)), unix.AT_SYMLINK_NOFOLLOW)
}

// setTimes sets the time that is not asked for to what it was, since package unix has no UTIME_OMIT for macOS.
func (at *place) setTimes(in *fuse.SetAttrIn) error {
	atime, setAtime := in.GetATime()
	mtime, setMtime := in.GetMTime()
	switch {
	case !setAtime && !setMtime:
		return nil
	case !setAtime:
		atime = time.Unix(at.st.Atim.Unix())
	case !setMtime:
		mtime = time.Unix(at.st.Mtim.Unix())
	}
	a, m := atime.UnixNano(), mtime.UnixNano()
	if at.name == "" {
		return unix.Futimes(at.fd, []unix.Timeval{unix.NsecToTimeval(a), unix.NsecToTimeval(m)})
	}
	return unix.UtimesNanoAt(at.fd, at.name, []unix.Timespec{unix.NsecToTimespec(a), unix.NsecToTimespec(m)}, unix.AT_SYMLINK_NOFOLLOW)
}
