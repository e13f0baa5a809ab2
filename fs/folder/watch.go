package folder

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// watcher gathers the paths that change in the directories that scans have visited.
// Linux watches each of them. Windows watches the whole tree, and polls what is linked from it. macOS polls
// them all, since a watch there takes a descriptor for each file, and opens it by path.
type watcher struct {
	base    string // leads to the real folder, even under a mount; "" if no path does
	notify  *fsnotify.Watcher
	tree    io.Closer
	poller  *poller
	signal  func()
	closing sync.Once

	mu       sync.Mutex
	dirs     map[string]string   // watched directory to its path outside the folder, if it is linked
	linked   map[string][]string // the reverse
	changed  map[string]struct{}
	timer    *time.Timer
	observer func(path string)
	err      error
}

func newWatcher(top *top, path, base string, late func() []string, signal func()) *watcher {
	w := &watcher{
		base: base, signal: signal,
		dirs: map[string]string{}, linked: map[string][]string{}, changed: map[string]struct{}{},
	}
	if base == "" {
		w.poller = newPoller(top, late, w.record)
		w.tree, _ = watchTree(path, w) // without it, all is polled
		go w.poller.run()
	} else if w.notify, w.err = fsnotify.NewWatcher(); w.err == nil {
		go w.run()
	}
	return w
}

func (w *watcher) close() {
	w.closing.Do(func() {
		if w.notify != nil {
			_ = w.notify.Close()
		}
		if w.tree != nil {
			_ = w.tree.Close()
		}
		if w.poller != nil {
			close(w.poller.stop)
		}
	})
}

func (w *watcher) run() {
	for {
		select {
		case event, ok := <-w.notify.Events:
			if !ok {
				return
			}
			for _, p := range w.paths(event.Name) {
				if p != "." || event.Has(fsnotify.Remove|fsnotify.Rename) {
					w.record(p, event.Op)
				}
			}
		case _, ok := <-w.notify.Errors:
			if !ok {
				return
			}
			w.record(".", fsnotify.Rename) // events were lost, so no watch can be trusted
		}
	}
}

// paths returns the names in the folder of the file that an event names.
func (w *watcher) paths(name string) []string {
	if Within(name, w.base) {
		return []string{path.Join(".", filepath.ToSlash(name[len(w.base):]))}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	paths := slices.Clone(w.linked[name])
	for _, dir := range w.linked[filepath.Dir(name)] {
		paths = append(paths, path.Join(dir, filepath.Base(name)))
	}
	return paths
}

func (w *watcher) record(p string, op fsnotify.Op) {
	w.mu.Lock()
	// A watch follows its directory, so it is stale once the name means another.
	if outside, ok := w.dirs[p]; ok && op == fsnotify.Remove && outside == "" {
		w.remove(p) // it was empty, so nothing is watched below
	} else if ok && op.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) {
		w.removeTree(p)
	}
	w.changed[Compose(p)] = struct{}{}
	if w.timer == nil {
		w.timer = time.AfterFunc(Quiet, w.signal)
	}
	observer := w.observer
	w.mu.Unlock()
	if observer != nil {
		observer(p)
	}
}

func (w *watcher) systemPath(dir, outside string) string {
	if outside != "" {
		return outside
	}
	return filepath.Join(w.base, dir)
}

// add watches a directory. outside is its path if that lies outside the folder.
func (w *watcher) add(dir, outside string) {
	if w.poller != nil {
		if w.claim(dir, outside) && (w.tree == nil || outside != "") {
			w.poller.add(dir, outside) // without the lock, for which a mount may be waiting
		}
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, ok := w.dirs[dir]; w.notify == nil || ok && known == outside {
		return
	}
	if err := w.notify.Add(w.systemPath(dir, outside)); err != nil {
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
			w.err = fmt.Errorf("the system allows no more file watches (%w)", err)
		}
		return // a scan reports a directory that it can't read
	}
	w.dirs[dir] = outside
	if outside != "" {
		w.linked[outside] = append(w.linked[outside], dir)
	}
}

// addHub is add for a directory in which skills come and go.
func (w *watcher) addHub(dir string) {
	if w.add(dir, ""); w.poller != nil {
		w.poller.addHub(dir)
	}
}

// claim notes a directory, and reports whether it is new.
func (w *watcher) claim(dir, outside string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	known, ok := w.dirs[dir]
	w.dirs[dir] = outside
	return !ok || known != outside
}

func (w *watcher) remove(dir string) {
	outside := w.dirs[dir]
	delete(w.dirs, dir)
	if w.poller != nil {
		w.poller.remove(dir)
		return
	}
	if others := slices.DeleteFunc(w.linked[outside], func(d string) bool { return d == dir }); len(others) > 0 {
		w.linked[outside] = others
		return
	}
	delete(w.linked, outside)
	_ = w.notify.Remove(w.systemPath(dir, outside)) // the kernel may have dropped it already
}

func (w *watcher) removeTree(top string) {
	for dir := range w.dirs {
		if dir != "." && (top == "." || dir == top || strings.HasPrefix(dir, top+"/")) {
			w.remove(dir)
		}
	}
}

func (w *watcher) forget(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.removeTree(dir)
}

func (w *watcher) observe(fn func(path string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.observer = fn
}

func (w *watcher) drain() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		return nil
	}
	w.timer.Stop()
	paths := slices.Sorted(maps.Keys(w.changed))
	w.timer, w.changed = nil, map[string]struct{}{}
	return paths
}

func (w *watcher) has(dir string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, ok := w.dirs[dir]
	return ok
}

func (w *watcher) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}
