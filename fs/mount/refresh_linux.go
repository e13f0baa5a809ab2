//go:build !portablemount

package mount

import (
	"maps"
	"os"
	"path"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// refresh makes the kernel's cache agree with the real files. It leaves a name
// alone that the kernel has right, as after a change through the mount:
// dropping a directory's would take it from under the processes that work in it.
func (m *Mount) refresh(paths []string) {
	m.dropContents(paths)
	if slices.Contains(paths, ".") {
		paths = m.fs.allPaths()
	}
	stale := map[*node]bool{}
	for _, p := range paths {
		m.fs.mu.Lock()
		n, parent := m.fs.find(p), m.fs.parentOf(p)
		// The kernel remembers no virtual name, nor the absence of one.
		right := m.fs.settle(n) || n != nil && m.fs.current(n) || n == nil && (parent == nil || !m.fs.exists(p))
		if !right {
			m.fs.detach(n)
		}
		m.fs.mu.Unlock()
		if !right {
			m.invalidateName(p)
			continue
		}
		stale[n], stale[parent] = true, true // a listing may be cached with no node for the name
		m.cold.add(p)
	}
	for n := range stale {
		m.invalidate(n)
	}
}

// dropContents makes open virtual files of these skills ask the shelf again, which no longer has what was purged.
func (m *Mount) dropContents(paths []string) {
	m.fs.mu.Lock()
	contents := m.fs.contents(paths)
	m.fs.mu.Unlock()
	for n, c := range contents {
		c.release()
		m.notify(func() fuse.Status { return m.server.InodeNotify(n.id, 0, 0) })
	}
}

// notify sends the kernel a notice, unless the mount has been silenced.
func (m *Mount) notify(send func() fuse.Status) {
	m.notifying.RLock()
	defer m.notifying.RUnlock()
	if !m.silent {
		send() // it fails only for what the kernel does not know
	}
}

// silence waits for the notices in progress and stops all later ones. A notice
// may wait for a request, so a process that exits during one never finishes dying.
func (m *Mount) silence() {
	m.notifying.Lock()
	defer m.notifying.Unlock()
	m.silent = true
}

// invalidate drops a node's attributes, and a directory's listing. A file's pages
// are left for the kernel to drop when it sees a new mtime or size, because
// dropping them here would wait for its readers and writers.
func (m *Mount) invalidate(n *node) {
	if n == nil {
		return
	}
	offset := int64(-1)
	if n.kind == unix.S_IFDIR {
		offset = 0
	}
	m.notify(func() fuse.Status { return m.server.InodeNotify(n.id, offset, 0) })
}

// expireAll keeps a process that is still in a detached mount from reading old content.
func (m *Mount) expireAll() {
	m.fs.mu.Lock()
	nodes := slices.Collect(maps.Values(m.fs.nodes))
	m.fs.mu.Unlock()
	for _, n := range nodes {
		m.invalidate(n) // a name whose inode has changed then gives ESTALE, and is looked up again
	}
}

// invalidateName makes the kernel look a name up again, and list its directory again.
func (m *Mount) invalidateName(p string) {
	m.fs.mu.Lock()
	parent := m.fs.parentOf(p)
	m.fs.mu.Unlock()
	if parent != nil { // the kernel may wait for a request in progress, so the lock is not held
		m.dropName(parent, path.Base(p))
		m.invalidate(parent)
	}
	m.cold.add(p)
}

func (m *Mount) dropName(parent *node, name string) {
	m.notify(func() fuse.Status { return m.server.EntryNotify(parent.id, name) })
}

// onlyReal drops the paths at which the real folder has nothing. It takes the lock for each, since they may be many.
func (t *tree) onlyReal(paths []string) []string {
	return slices.DeleteFunc(paths, func(p string) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return !t.exists(p)
	})
}

// allPaths returns every name that the kernel knows, or may know to be absent.
func (t *tree) allPaths() (paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range t.nodes {
		dir := t.path(n)
		if dir == "" {
			continue
		}
		if n != t.root {
			paths = append(paths, dir)
		}
		fd, err := t.openPath(dir, unix.O_RDONLY|unix.O_DIRECTORY)
		if err != nil {
			continue
		}
		listing := os.NewFile(uintptr(fd), dir)
		names, _ := listing.Readdirnames(-1)
		_ = listing.Close()
		for _, name := range names {
			if t.child(n, name) == nil {
				paths = append(paths, path.Join(dir, name))
			}
		}
	}
	return paths
}
