//go:build !portablemount

package mount

import (
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"skillclaw/fs/folder"
)

// warmDelay lets a burst of changes end, and short timeouts run out, before the cache is filled again.
const warmDelay = 400 * time.Millisecond

// kernelCache is what a Mount needs to keep the kernel's cache right and full.
type kernelCache struct {
	cold    pathBatch
	warming atomic.Bool

	// notifying is held for reading during a notice to the kernel, and guards silent.
	notifying sync.RWMutex
	silent    bool
}

func (m *Mount) prepare(f *folder.Folder) {
	m.cold.delay, m.cold.handle, m.cold.quiet = warmDelay, m.warm, true
	m.fs.watched = func(dir string) bool { return !m.detached.Load() && f.Watched(dir) }
}

// Writers implements folder.Overlay.
func (m *Mount) Writers(paths []string) ([]string, error) {
	m.fs.mu.Lock()
	known := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { n := m.fs.find(p); return n == nil || m.fs.virtual[n] != nil })
	m.fs.mu.Unlock()
	if len(known) == 0 || !m.Mounted() {
		return nil, nil
	}
	return m.helper.call(request{Op: opWriters, Mount: m.path, Paths: known})
}

// Replace implements folder.Overlay.
func (m *Mount) Replace(p string, change func() error) error {
	m.fs.mu.Lock()
	n := m.fs.find(p)
	if m.fs.settle(n) {
		// The kernel asks about the name anyway. Dropping it would take it from under a shell that pins its own directory.
		parent, err := n.parent, change()
		m.fs.mu.Unlock()
		m.invalidate(parent)
		m.cold.add(p)
		return err
	}
	err := m.fs.displace(n, change)
	if n != nil && n.parent == nil {
		n.successor = &p
	}
	m.fs.mu.Unlock()
	if err == nil {
		m.invalidateName(p)
	}
	return err
}

// Move implements folder.Overlay.
func (m *Mount) Move(from, to string, change func() error) error {
	m.fs.mu.Lock()
	err := m.fs.move(from, to, change)
	m.fs.mu.Unlock()
	m.invalidateName(from)
	m.invalidateName(to)
	return err
}

// Warm fills the kernel's cache in the background, and keeps it filled from now on.
func (m *Mount) Warm() {
	m.warming.Store(true)
	m.cold.add(".")
}

func (m *Mount) warm(paths []string) {
	paths = slices.DeleteFunc(paths, func(p string) bool { return p != "." && p[0] == '.' || !m.fs.watched(path.Dir(p)) })
	if !m.warming.Load() || !m.Mounted() || len(paths) == 0 {
		return
	}
	var dirs []string
	for _, p := range paths {
		dirs = append(dirs, path.Dir(p))
	}
	slices.Sort(dirs)
	// The helper has no business in the virtual layer.
	req := request{Op: opWarm, Mount: m.path, Paths: m.fs.onlyReal(paths), Dirs: m.fs.onlyReal(slices.Compact(dirs))}
	_ = m.helper.tell(req) // a cold cache is only slower
}
