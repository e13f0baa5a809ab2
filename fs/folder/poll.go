package folder

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	pollEvery = time.Second
	pollShare = 2000 // entries that a round looks at in their turn
	mostHot   = 32   // directories that came or changed last, which every round looks at
)

// poller finds changes by looking, and holds no descriptor between looks. It never
// reaches the folder by path, so it works under a mount.
type poller struct {
	top    *top
	record func(p string, op fsnotify.Op)
	late   func() []string // the paths whose replaced files have been written to
	stop   chan struct{}

	mu   sync.Mutex
	dirs map[string]*polled
	hubs map[string]bool // the folder and its categories, where skills come and go
	hot  []string

	turn []string // what the rounds have yet to look at
}

// polled is a directory as it was last seen.
type polled struct {
	outside string
	stat    Stat // zero if it was too recent to be trusted
	entries []polledEntry
}

type polledEntry struct {
	name string
	kind fs.FileMode
	stat Stat
}

func newPoller(top *top, late func() []string, record func(string, fsnotify.Op)) *poller {
	return &poller{top: top, late: late, record: record, stop: make(chan struct{}), dirs: map[string]*polled{}, hubs: map[string]bool{}}
}

func (p *poller) run() {
	for tick := time.Tick(pollEvery); ; {
		select {
		case <-p.stop:
			return
		case <-tick:
			p.round()
		}
	}
}

func (p *poller) add(dir, outside string) {
	now, err := p.look(dir, outside)
	if err != nil {
		now = &polled{outside: outside} // all that it holds is new once it can be read
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dirs[dir] = now
	p.heat(dir) // a new directory is about to be filled
}

func (p *poller) heat(dir string) {
	p.hot = append(slices.DeleteFunc(p.hot, func(d string) bool { return d == dir }), dir)
	p.hot = p.hot[max(0, len(p.hot)-mostHot):]
}

func (p *poller) addHub(dir string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dirs[dir] != nil {
		p.hubs[dir] = true
	}
}

func (p *poller) remove(dir string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.dirs, dir)
	delete(p.hubs, dir)
}

func (p *poller) get(dir string) *polled {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dirs[dir]
}

// round looks at the hubs, the hot directories and a share of the rest.
func (p *poller) round() {
	p.mu.Lock()
	hubs := slices.Collect(maps.Keys(p.hubs))
	hot := slices.DeleteFunc(slices.Clone(p.hot), func(dir string) bool { return p.hubs[dir] })
	if len(p.turn) == 0 {
		p.turn = slices.Sorted(maps.Keys(p.dirs))
	}
	p.mu.Unlock()

	found := map[string]fsnotify.Op{}
	for _, dir := range hot {
		p.compare(dir, found)
	}
	for seen := 0; seen < pollShare && len(p.turn) > 0; p.turn = p.turn[1:] {
		seen += 1 + p.compare(p.turn[0], found)
	}
	// Both ends of a move must be told together, or the skill would pass for a copy.
	for range 2 {
		for _, dir := range hubs {
			if info, err := p.top.lstat(dir); err != nil || !p.unchanged(dir, statOf(info)) {
				p.compare(dir, found)
			}
		}
		if len(found) == 0 {
			break
		}
	}
	for _, name := range p.late() {
		found[name] |= fsnotify.Write
	}
	for name, op := range found {
		p.record(name, op)
	}
}

func (p *poller) unchanged(dir string, now Stat) bool {
	old := p.get(dir)
	return old == nil || old.stat == now
}

// compare adds to found what has changed in a directory, and returns how many entries it has.
func (p *poller) compare(dir string, found map[string]fsnotify.Op) int {
	old := p.get(dir)
	if old == nil {
		return 0
	}
	now, err := p.look(dir, old.outside)
	if err != nil {
		if missing(err) && dir != "." {
			found[dir] = fsnotify.Rename
			p.remove(dir)
		}
		return 0
	}
	changed := false
	for _, pair := range [][2]*polled{{old, now}, {now, old}} {
		for _, e := range pair[0].entries {
			if !pair[1].has(e) {
				// As for a rename, any directory that was known by this name is stale.
				found[path.Join(dir, e.name)], changed = fsnotify.Rename, true
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dirs[dir] == old {
		p.dirs[dir] = now
	}
	if changed && !p.hubs[dir] {
		p.heat(dir)
	}
	return len(now.entries)
}

func (d *polled) has(e polledEntry) bool {
	i, ok := slices.BinarySearchFunc(d.entries, e.name, func(e polledEntry, name string) int { return strings.Compare(e.name, name) })
	return ok && d.entries[i] == e
}

func (p *poller) look(dir, outside string) (*polled, error) {
	if itself(dir) {
		return see("", p.top.lstat, p.top.readDir)
	}
	var root *os.Root
	var err error
	if outside != "" {
		root, err = openRoot(outside + string(os.PathSeparator))
	} else {
		root, err = p.top.root.OpenRoot(dir + "/.") // which only a directory has, so that a FIFO can't block
	}
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return see(outside, root.Lstat, func(dir string) ([]fs.DirEntry, error) { return readDir(root, dir) })
}

func see(outside string, lstat func(string) (fs.FileInfo, error), list func(string) ([]fs.DirEntry, error)) (*polled, error) {
	d := &polled{outside: outside}
	if info, err := lstat("."); err == nil && !recent(statOf(info)) {
		d.stat = statOf(info)
	}
	entries, err := list(".")
	d.entries = make([]polledEntry, 0, len(entries))
	for _, e := range entries {
		// In a Root, the listing has read this through the directory's descriptor.
		if info, err := e.Info(); err == nil && !Ignored(e.Name()) {
			stat := statOf(info)
			if e.IsDir() {
				stat = Stat{Inode: stat.Inode} // what happens inside is for its own look
			}
			d.entries = append(d.entries, polledEntry{e.Name(), e.Type(), stat})
		}
	}
	return d, err
}
