//go:build linux || darwin

package mount

import (
	"errors"
	"path"
	"strings"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// node is a real inode that the kernel knows by id, unless the tree has it among its virtual ones.
type node struct {
	id      uint64
	inode   uint64
	lookups uint64
	parent  *node // nil for the root, and once the node has lost its name
	name    string
	kind    uint32 // the S_IFMT bits
	kept    int32  // a descriptor that reaches the inode when its name does not, or 0
	// successor is the path at which a newer version of this file was put.
	successor *string
}

// entry is a name in a directory.
type entry struct {
	parent *node
	name   string
}

// tree is the nodes, and the real directory behind them. Its methods need mu to be held.
type tree struct {
	mu      sync.Mutex
	dir     int
	root    *node
	nodes   map[uint64]*node
	named   map[entry]*node        // one map, since most directories hold too little to fill their own
	virtual map[*node]*virtualNode // apart, so that real nodes stay small
	lastID  uint64
}

func newTree(dir int) *tree {
	root := &node{id: fuse.FUSE_ROOT_ID, kind: unix.S_IFDIR}
	return &tree{
		dir: dir, root: root, lastID: root.id,
		nodes: map[uint64]*node{root.id: root}, named: map[entry]*node{}, virtual: map[*node]*virtualNode{},
	}
}

// path returns a node's path, or "" if it has none.
func (t *tree) path(n *node) string {
	switch {
	case n == t.root:
		return "."
	case n == nil || n.parent == nil:
		return ""
	case n.parent == t.root:
		return n.name
	}
	if dir := t.path(n.parent); dir != "" {
		return dir + "/" + n.name
	}
	return ""
}

// find returns the node at a path, or nil.
func (t *tree) find(p string) *node {
	n := t.root
	for name := range strings.SplitSeq(p, "/") {
		if name != "." && n != nil {
			n = t.child(n, name)
		}
	}
	return n
}

// handle returns a descriptor for a node's inode, and its attributes.
// ESTALE makes the kernel look the name up again.
func (t *tree) handle(n *node) (fd int, st unix.Stat_t, err error) {
	switch p := t.path(n); {
	case t.settle(n):
		err = unix.EROFS
	case n != nil && n.kept != 0:
		fd, err = unix.FcntlInt(uintptr(n.kept), unix.F_DUPFD_CLOEXEC, 0)
	case p == "":
		err = unix.ESTALE
	default:
		fd, err = t.openPath(p, handleFlags)
	}
	if errors.Is(err, unix.ENOENT) {
		err = unix.ESTALE
	}
	if err != nil {
		return -1, st, err
	}
	if err = unix.Fstat(fd, &st); err == nil && n != t.root && !n.is(&st) {
		err = unix.ESTALE
	}
	if err != nil {
		_ = unix.Close(fd)
		return -1, st, err
	}
	return fd, st, nil
}

func (n *node) is(st *unix.Stat_t) bool { return n.inode == st.Ino && n.kind == kindOf(st) }

// learn records that the kernel is told of the inode at a name.
func (t *tree) learn(parent *node, name string, st *unix.Stat_t) *node {
	n := t.child(parent, name)
	if n == nil || t.settle(n) || !n.is(st) {
		t.detach(n)
		n = t.newNode(st)
		t.attach(n, parent, name)
	}
	n.lookups++
	return n
}

func (t *tree) newNode(st *unix.Stat_t) *node {
	t.lastID++
	n := &node{id: t.lastID, inode: st.Ino, kind: kindOf(st)}
	t.nodes[n.id] = n
	return n
}

func (t *tree) forget(id, lookups uint64) {
	n := t.nodes[id]
	if n == nil || n == t.root {
		return
	}
	if n.lookups -= min(lookups, n.lookups); n.lookups == 0 {
		t.detach(n)
		n.release()
		delete(t.nodes, id)
		delete(t.virtual, n)
	}
}

func (t *tree) child(parent *node, name string) *node { return t.named[entry{parent, name}] }

func (t *tree) attach(n, parent *node, name string) {
	if n == nil || parent == nil {
		return
	}
	n.parent, n.name, t.named[entry{parent, name}] = parent, name, n
}

func (t *tree) detach(n *node) {
	if n != nil && n.parent != nil {
		delete(t.named, entry{n.parent, n.name})
		n.parent = nil
	}
}

// move runs a change that renames a directory, and takes its node along.
func (t *tree) move(from, to string, change func() error) error {
	err := change()
	if n := t.find(from); err == nil {
		t.detach(n)
		t.detach(t.find(to))
		t.attach(n, t.parentOf(to), path.Base(to))
	}
	return err
}

func (n *node) release() {
	if n.kept != 0 {
		_ = unix.Close(int(n.kept))
		n.kept = 0
	}
}

// current reports whether a node's name still means its inode.
func (t *tree) current(n *node) bool {
	var st unix.Stat_t
	return unix.Fstatat(t.dir, t.path(n), &st, unix.AT_SYMLINK_NOFOLLOW) == nil && n.is(&st)
}

// exists reports whether the real folder has something at a path.
func (t *tree) exists(p string) bool {
	var st unix.Stat_t
	return unix.Fstatat(t.dir, p, &st, unix.AT_SYMLINK_NOFOLLOW) == nil
}

// parentOf returns the node of the directory that holds a path, or nil.
func (t *tree) parentOf(p string) *node { return t.find(path.Dir(p)) }

// close lets go of the real folder.
func (t *tree) close() {
	for _, n := range t.nodes {
		n.release()
	}
	_, t.dir = unix.Close(t.dir), -1
}
