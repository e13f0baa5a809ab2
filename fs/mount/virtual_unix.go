//go:build linux || darwin

package mount

import (
	"errors"
	"os"
	"path"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// virtualNode is what a node has in place of a real inode. A file is one content for life.
// A directory is its path: it shows the latest version, and turns real when a real one appears.
type virtualNode struct {
	file    skill.File
	time    time.Time
	skill   string
	content *content
	listing []dirEntry // while the kernel is reading it
}

// settle makes a virtual directory real if a real one has taken its place, and reports whether the node is still virtual.
func (t *tree) settle(n *node) bool {
	if t.virtual[n] == nil {
		return false
	}
	t.settle(n.parent)
	var st unix.Stat_t
	if unix.Fstatat(t.dir, t.path(n), &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return true
	}
	if n.kind != unix.S_IFDIR || kindOf(&st) != unix.S_IFDIR {
		t.detach(n)
		return true
	}
	t.adopt(n, &st)
	return false
}

// contents returns the virtual files of the skills at these paths; of all, for ".".
func (t *tree) contents(paths []string) map[*node]*content {
	skills := map[string]bool{}
	for _, p := range paths {
		skills[folder.Compose(path.Base(p))] = true
	}
	contents := map[*node]*content{}
	for n, vn := range t.virtual {
		if vn.content != nil && (skills[vn.skill] || skills["."]) {
			contents[n] = vn.content
		}
	}
	return contents
}

// adopt makes a virtual node stand for a real inode, so that those who hold it carry on there.
func (t *tree) adopt(n *node, st *unix.Stat_t) {
	delete(t.virtual, n)
	n.inode = st.Ino
}

// ifVirtual calls fn, under the lock, if a node is virtual.
func (fs *fileSystem) ifVirtual(id uint64, fn func(n *node, vn *virtualNode) error) (status fuse.Status, virtual bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	n := fs.nodes[id]
	if !fs.settle(n) {
		return fuse.OK, false
	}
	return fuse.ToStatus(fn(n, fs.virtual[n])), true
}

// virtualNode returns nil for a real node.
func (fs *fileSystem) virtualNode(id uint64) *virtualNode {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.virtual[fs.nodes[id]]
}

// viewOf returns what is now at a virtual node's path.
func (fs *fileSystem) viewOf(n *node) (view, error) {
	v, err := fs.view(n.parent, n.name)
	if errors.Is(err, unix.ENOENT) || err == nil && v.file.Exists() != (n.kind == unix.S_IFREG) {
		return view{}, unix.ESTALE
	}
	return v, err
}

// lookupVirtual answers for a name that no real entry has. The kernel may remember neither the
// name nor its absence, so that it can never be behind the shelf or hide a real entry.
func (fs *fileSystem) lookupVirtual(parent *node, name string, out *fuse.EntryOut) error {
	out.SetEntryTimeout(0)
	v, err := fs.view(parent, name)
	n := fs.child(parent, name)
	if err != nil {
		if errors.Is(err, unix.ENOENT) {
			fs.detach(n)
		}
		return err
	}
	if vn := fs.virtual[n]; vn == nil || !vn.shows(v) {
		fs.detach(n)
		n = fs.newVirtual(parent, name, v)
	}
	n.lookups++
	out.NodeId = n.id
	if n.kind == unix.S_IFDIR {
		fs.virtual[n].time = v.time
	}
	fs.virtual[n].fillAttr(&out.Attr, n)
	return nil
}

// shows reports whether a node can go on standing for a view.
func (vn *virtualNode) shows(v view) bool {
	return vn.file == v.file && (!v.file.Exists() || v.text != nil || vn.time.Equal(v.time))
}

func (fs *fileSystem) newVirtual(parent *node, name string, v view) *node {
	st := unix.Stat_t{Ino: virtualInode(path.Join(fs.path(parent), name)), Mode: unix.S_IFDIR}
	vn := &virtualNode{file: v.file, time: v.time, skill: v.skill}
	if v.file.Exists() {
		st.Mode, vn.content = unix.S_IFREG, &content{text: v.text}
	}
	n := fs.newNode(&st)
	fs.attach(n, parent, name)
	fs.virtual[n] = vn
	if len(v.text) > maxWrite { // its memory comes back only when the kernel forgets the node
		time.AfterFunc(holdTime, func() { fs.dropName(parent, name) })
	}
	return n
}

// mode allows writing, so that a copy is writable and the kernel leaves the refusal to us.
func (vn *virtualNode) mode() uint32 {
	if vn.file.Exists() && !vn.file.Exec {
		return 0o644
	}
	return 0o755
}

func (vn *virtualNode) fillAttr(out *fuse.Attr, n *node) {
	size := uint64(vn.file.Size)
	*out = fuse.Attr{
		Ino: n.inode, Size: size, Blocks: (size + 511) / 512, Blksize: maxWrite, Mode: n.kind | vn.mode(),
		Nlink: 1, // for a directory, it says that the subdirectories are not counted
		Owner: fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
	}
	t := vn.time
	if t.Unix() < 0 {
		t = started
	}
	out.SetTimes(&t, &t, &t)
}

func (fs *fileSystem) virtualAttr(n *node, vn *virtualNode, out *fuse.AttrOut) error {
	if n.kind == unix.S_IFDIR {
		v, err := fs.viewOf(n)
		if err != nil {
			return err
		}
		vn.time = v.time
	}
	vn.fillAttr(&out.Attr, n)
	return nil
}

// readVirtualDir takes a listing at the first request, and serves the later ones from it.
func (fs *fileSystem) readVirtualDir(n *node, vn *virtualNode, offset uint64, out *fuse.DirEntryList) error {
	if offset == 0 || vn.listing == nil {
		entries, err := fs.entries(n)
		if err != nil {
			return err
		}
		vn.listing = append([]dirEntry{{".", unix.S_IFDIR}, {"..", unix.S_IFDIR}}, entries...)
	}
	if offset >= uint64(len(vn.listing)) {
		vn.listing = nil
		return nil
	}
	dir := fs.path(n)
	for _, e := range vn.listing[offset:] {
		offset++
		if !out.AddDirEntry(fuse.DirEntry{Name: e.name, Mode: e.kind, Ino: virtualInode(path.Join(dir, e.name)), Off: offset}) {
			break
		}
	}
	return nil
}

func (fs *fileSystem) entries(n *node) ([]dirEntry, error) {
	if fs.path(n) == path.Join(reportDir, historyDir) {
		fs.mu.Unlock()
		defer fs.mu.Lock()
		return historyEntries(fs.shelf)
	}
	v, err := fs.viewOf(n)
	return v.entries, err
}
