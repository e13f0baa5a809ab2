package mount

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"slices"
	"sync"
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
	// warmDelay lets a burst of changes end, and short timeouts run out, before the cache is filled again.
	warmDelay = 400 * time.Millisecond
)

// Mount is a folder served through FUSE. It is the folder's Overlay.
type Mount struct {
	path   string
	fs     *fileSystem
	server *fuse.Server
	helper *Helper

	changed pathBatch // underneath or through the mount: the watch can't tell
	cold    pathBatch
	warming atomic.Bool

	connection string
	detached   atomic.Bool
	// notifying is held for reading during a notice to the kernel, and guards silent.
	notifying sync.RWMutex
	silent    bool
}

// Cover mounts over a folder, and shows the shelf, if there is one, where the folder has nothing.
func (h *Helper) Cover(f *folder.Folder, shelf folder.Shelf) (_ *Mount, err error) {
	// The mount has its own descriptor, since it outlives the folder while a process still uses it.
	dir, err := unix.FcntlInt(f.Dir().Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	m := &Mount{path: f.Path(), helper: h}
	m.changed.delay, m.changed.handle = refreshDelay, m.refresh
	m.cold.delay, m.cold.handle, m.cold.quiet = warmDelay, m.warm, true
	watched := func(dir string) bool { return !m.detached.Load() && f.Watched(dir) }
	m.fs = &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), tree: newTree(dir), watched: watched,
		shelf: shelf, categories: f.Categories(), remains: map[string]*remains{}, dropName: m.dropName,
	}
	if err := m.mount(); err != nil {
		return nil, errors.Join(err, unix.Close(dir))
	}
	go func() {
		m.server.Serve()
		m.detached.Store(true)
		m.silence()
		m.fs.mu.Lock()
		defer m.fs.mu.Unlock()
		for _, n := range m.fs.nodes {
			n.release()
		}
		_, m.fs.dir = unix.Close(dir), -1
	}()
	f.Cover(m)
	return m, nil
}

func (m *Mount) mount() error {
	probe, err := m.fs.openPath(".", unix.O_PATH)
	if err != nil {
		return fmt.Errorf("the mount needs Linux 5.8 or later: %w", err)
	}
	_ = unix.Close(probe)
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open /dev/fuse: %w", err)
	}
	if _, err := m.helper.call(request{Op: opGuard, Mount: m.helper.source}); err != nil {
		return errors.Join(err, unix.Close(device))
	}
	// go-fuse can mount(2) by itself, but children would then inherit its descriptor and keep a dead mount alive.
	source, target := m.helper.source, fmt.Sprintf("/dev/fd/%d", device)
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=%d,group_id=%d,max_read=%d,default_permissions",
		device, os.Geteuid(), os.Getegid(), maxWrite)
	if unix.Mount(source, m.path, fsType, unix.MS_NOSUID|unix.MS_NODEV, options) != nil {
		_, target = unix.Close(device), m.path // an ordinary user mounts through fusermount
	}
	// Server.WaitMount is never called: it enters the mount.
	m.server, err = fuse.NewServer(m.fs, target, &fuse.MountOptions{
		Name: fsName, FsName: source, Options: []string{"default_permissions"}, MaxWrite: maxWrite,
		IgnoreSecurityLabels: true, DisableReadDirPlus: true, DisableSplice: true, EnableSymlinkCaching: true,
		Logger: slog.NewLogLogger(m.helper.log.Handler(), slog.LevelDebug),
	})
	for _, l := range listings(func(l listing) bool { return l.source == source && l.path == m.path }) {
		if m.connection = l.connection; err != nil {
			err = errors.Join(err, l.detach())
		}
	}
	return err
}

// Unmount gives the folder back at once. Files that are still open in the mount work until the daemon exits.
func (m *Mount) Unmount() error {
	var errs []error
	for _, l := range listings(func(l listing) bool { return l.source == m.helper.source && l.connection == m.connection }) {
		errs = append(errs, l.detach())
	}
	m.detached.Store(true)
	m.expireAll()
	m.silence()
	return errors.Join(errs...)
}

// Mounted implements folder.Overlay.
func (m *Mount) Mounted() bool { return !m.detached.Load() }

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
	err := change()
	if n := m.fs.find(from); err == nil {
		m.fs.detach(n)
		m.fs.detach(m.fs.find(to))
		m.fs.attach(n, m.fs.parentOf(to), path.Base(to))
	}
	m.fs.mu.Unlock()
	m.invalidateName(from)
	m.invalidateName(to)
	return err
}

// Wake implements folder.Overlay. Only a change made through a mount raises an event on it.
func (m *Mount) Wake(paths []string) {
	if _, err := m.helper.call(request{Op: opTouch, Mount: m.path, Paths: paths}); err != nil {
		m.helper.log.Warn("running agents were not told of a change", "folder", m.path, "error", err)
	}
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
	_, _ = m.helper.call(req) // a cold cache is only slower
}
