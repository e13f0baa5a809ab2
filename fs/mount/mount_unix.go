//go:build linux || darwin

package mount

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
)

const (
	maxWrite = 128 << 10
	// refreshDelay keeps a program that writes many files from asking again about each that it has just written.
	refreshDelay = 10 * time.Millisecond
)

// Mount is a folder served through FUSE. It is the folder's Overlay.
type Mount struct {
	kernelCache
	path   string
	fs     *fileSystem
	server *fuse.Server
	helper *Helper

	changed    pathBatch // underneath or through the mount: the watch can't tell
	connection string
	detached   atomic.Bool
}

// Cover mounts over a folder, and shows the shelf, if there is one, where the folder has nothing.
func (h *Helper) Cover(f *folder.Folder, shelf folder.Shelf) (*Mount, error) {
	// The mount has its own descriptor, since it outlives the folder while a process still uses it.
	dir, err := unix.Openat(int(f.Dir().Fd()), ".", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	m := &Mount{path: f.Path(), helper: h, fs: newFileSystem(dir, shelf, f.Categories())}
	m.changed.delay, m.changed.handle, m.fs.dropName = refreshDelay, m.refresh, m.dropName
	m.prepare(f)
	if err := m.mount(); err != nil {
		m.close()
		return nil, err
	}
	f.Cover(m)
	return m, nil
}

// serve answers the kernel until it has done with the mount.
func (m *Mount) serve() {
	m.server.Serve()
	m.close()
}

func (m *Mount) close() {
	m.detached.Store(true)
	m.silence()
	m.fs.mu.Lock()
	defer m.fs.mu.Unlock()
	m.fs.close()
}

// Unmount gives the folder back at once. On Linux, files that are still open in the mount work until the daemon exits.
func (m *Mount) Unmount() error {
	var errs []error
	for _, l := range m.listings() {
		errs = append(errs, l.detach())
	}
	m.detached.Store(true)
	m.expireAll()
	m.silence()
	return errors.Join(errs...)
}

func (m *Mount) listings() []listing {
	return listings(func(l listing) bool { return l.source == m.helper.source && l.connection == m.connection })
}

// Mounted implements folder.Overlay.
func (m *Mount) Mounted() bool { return !m.detached.Load() }

// Refresh implements folder.Overlay.
func (m *Mount) Refresh(p string) { m.changed.add(p) }

// Wake implements folder.Overlay. Only a change made through a mount raises an event on it.
func (m *Mount) Wake(paths []string) {
	if err := m.helper.tell(request{Op: opTouch, Mount: m.path, Paths: paths}); err != nil {
		m.helper.log.Warn("running agents were not told of a change", "folder", m.path, "error", err)
	}
}
