//go:build darwin || (linux && portablemount)

package mount

import "skillclaw/fs/folder"

// kernelCache is empty: the kernel remembers nothing, so it is never told of a change.
type kernelCache struct{}

func (kernelCache) dropName(*node, string) {}
func (kernelCache) expireAll()             {}
func (kernelCache) silence()               {}

// Warm does nothing, since there is no cache to fill.
func (kernelCache) Warm() {}

func (m *Mount) prepare(f *folder.Folder) { m.fs.noted = f.Note }

// Writers implements folder.Overlay.
func (m *Mount) Writers(paths []string) (open []string, _ error) {
	m.fs.mu.Lock()
	defer m.fs.mu.Unlock()
	for _, p := range paths {
		if m.fs.hasWriter(p) {
			open = append(open, p)
		}
	}
	return open, nil
}

// Replace implements folder.Overlay. Nothing is opened meanwhile, so no writer is left with the old file.
func (m *Mount) Replace(p string, change func() error) error {
	m.fs.mu.Lock()
	defer m.fs.mu.Unlock()
	if m.fs.hasWriter(p) {
		return folder.ErrChanged
	}
	if n := m.fs.find(p); !m.fs.settle(n) {
		return m.fs.displace(n, change)
	}
	return change()
}

// Move implements folder.Overlay.
func (m *Mount) Move(from, to string, change func() error) error {
	m.fs.mu.Lock()
	defer m.fs.mu.Unlock()
	return m.fs.move(from, to, change)
}

// refresh makes open virtual files of these skills ask the shelf again, which no longer has what was purged.
func (m *Mount) refresh(paths []string) {
	m.fs.mu.Lock()
	contents := m.fs.contents(paths)
	m.fs.mu.Unlock()
	for _, c := range contents {
		c.release()
	}
}
