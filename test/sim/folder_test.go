package sim

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// disk is an agent's flat skills folder in memory. The world's lock guards it.
type disk struct {
	path    string
	member  *member
	dirs    map[string]*directory
	inodes  uint64
	lag     time.Duration // of the watcher
	pending []string      // changes that the watcher has yet to report
	changes []string

	maxListed int
	shelf     *syncd.Shelf // of the last process

	// meddle, if set, runs once just before the daemon next changes a directory.
	meddle func(dir string)
}

type directory struct {
	identity folder.Identity
	files    map[string]*file
	changed  time.Time
}

type file struct {
	data     []byte
	stat     folder.Stat
	replaced *file
}

func (d *disk) mkdir(name string) {
	d.inodes++
	d.dirs[name] = &directory{identity: folder.Identity{Inode: d.inodes, Born: 1}, files: map[string]*file{}}
}

func (d *disk) write(dir, name string, data []byte) *file {
	d.inodes++
	in := d.dirs[dir]
	in.files[name] = &file{data, folder.Stat{Length: int64(len(data)), Mtime: time.Now().UnixNano(), Inode: d.inodes}, in.files[name]}
	in.changed = time.Now()
	d.touch(path.Join(dir, name))
	return in.files[name]
}

func (d *disk) remove(dir, name string) {
	delete(d.dirs[dir].files, name)
	d.dirs[dir].changed = time.Now()
	d.touch(path.Join(dir, name))
}

func (d *disk) removeAll(dir string) {
	delete(d.dirs, dir)
	d.touch(dir)
}

func (d *disk) rename(from, to string) {
	d.dirs[to] = d.dirs[from]
	d.removeAll(from)
	d.touch(to)
}

// skills returns the directories that have a SKILL.md.
func (d *disk) skills() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.dirs)), func(dir string) bool { return d.dirs[dir].files[skill.Entrypoint] == nil })
}

func (d *disk) touch(p string) {
	if d.pending = append(d.pending, p); len(d.pending) == 1 {
		time.AfterFunc(d.lag, func() {
			d.member.world.mu.Lock()
			defer d.member.world.mu.Unlock()
			d.report()
		})
	}
}

// report hands the pending changes to the daemon, if one is running.
func (d *disk) report() {
	if p := d.member.process; p != nil && len(d.pending) > 0 {
		d.changes = append(d.changes, d.pending...)
		p.engine.Wake()
	}
	d.pending = nil
}

// openFolder is one process's syncd.Folder. It keeps the contracts of folder.Folder.
type openFolder struct {
	*disk
	process *process
}

func (f openFolder) lock() func() {
	f.process.world.mu.Lock()
	return f.process.world.mu.Unlock
}

func (f openFolder) Path() string           { return f.path }
func (f openFolder) Categories() bool       { return false }
func (f openFolder) Seeds() bool            { return false }
func (f openFolder) Blind() error           { return nil }
func (f openFolder) Begin() error           { return nil }
func (f openFolder) Exclude([]string) error { return nil }

func (f openFolder) Builtin([]byte) error { return nil }

func (f openFolder) Bare(dir string, known folder.Stamps) bool {
	defer f.lock()()
	in := f.dirs[dir]
	return in == nil || !slices.ContainsFunc(slices.Collect(maps.Keys(in.files)), func(name string) bool { return !known.Has(name) })
}

func (f openFolder) Changes() (changes []string) {
	f.process.turn()
	defer f.lock()()
	changes, f.changes = f.changes, nil
	return changes
}

func (f openFolder) Find(p string) ([]string, error) {
	defer f.lock()()
	if p == "." {
		return f.skills(), nil
	}
	if dir, _, _ := strings.Cut(p, "/"); f.dirs[dir] != nil {
		return []string{dir}, nil
	}
	return nil, nil
}

func (f openFolder) Scan(dir string, known folder.Stamps, blobs folder.Blobs) (folder.Snapshot, error) {
	defer f.lock()()
	in := f.dirs[dir]
	switch {
	case in == nil:
		return folder.Snapshot{}, folder.ErrAbsent
	case in.files[skill.Entrypoint] == nil:
		return folder.Snapshot{}, folder.ErrNoEntrypoint
	}
	snap := folder.Snapshot{Identity: in.identity, Moving: time.Since(in.changed) < folder.Quiet}
	for _, name := range slices.Sorted(maps.Keys(in.files)) {
		found := in.files[name]
		if old := stampOf(known, name); old.Stat == found.stat {
			snap.Stamps = append(snap.Stamps, old)
		} else if time.Since(time.Unix(0, found.stat.Mtime)) < folder.Quiet {
			snap.Unsaved = append(snap.Unsaved, name)
		} else if hash, err := blobs.PutBlob(found.data); err != nil {
			return snap, err
		} else {
			snap.Stamps = append(snap.Stamps, folder.Stamp{File: skill.File{Path: name, Hash: hash, Size: found.stat.Length}, Stat: found.stat})
		}
	}
	return snap, nil
}

func stampOf(stamps folder.Stamps, name string) folder.Stamp {
	if i := slices.IndexFunc(stamps, func(s folder.Stamp) bool { return s.Path == name }); i >= 0 {
		return stamps[i]
	}
	return folder.Stamp{}
}

var errInTheWay = errors.New("something else has this name")

func (f openFolder) Vacant(_, dir string) error {
	defer f.lock()()
	if in := f.dirs[dir]; in != nil && in.files[skill.Entrypoint] != nil {
		return errInTheWay
	}
	return nil
}

// change makes one change to a directory. The process may die first, or a person may get in first.
func (f openFolder) change(dir string, fn func() error) error {
	if err := f.process.step("a write to " + dir); err != nil {
		return err
	}
	defer f.lock()()
	if meddle := f.meddle; meddle != nil {
		f.meddle = nil
		meddle(dir)
	}
	return fn()
}

func (f openFolder) Move(from, to string) error {
	return f.change(from, func() error {
		if f.dirs[from] == nil || f.dirs[to] != nil {
			return errInTheWay
		}
		f.member.tell("moves %s/%s to %s", f.path, from, to)
		f.rename(from, to)
		return nil
	})
}

func (f openFolder) Apply(updates []folder.Update, blobs skill.Blobs) []folder.Written {
	results := make([]folder.Written, len(updates))
	for i, u := range updates {
		results[i].Err = f.apply(u, blobs, &results[i])
	}
	return results
}

func (f openFolder) apply(u folder.Update, blobs skill.Blobs, result *folder.Written) error {
	rank := func(name string) int {
		switch {
		case name == skill.Entrypoint:
			return 2
		case u.To.Get(name).Exists():
			return 1
		}
		return 0
	}
	names := skill.Changed(u.From.Tree(), u.To)
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	err := f.change(u.Dir, func() error {
		if len(u.From) == 0 && f.dirs[u.Dir] == nil {
			f.mkdir(u.Dir)
		}
		if f.dirs[u.Dir] == nil || !f.untouched(u, names...) {
			return folder.ErrChanged
		}
		result.Identity = f.dirs[u.Dir].identity
		return nil
	})
	stamps := slices.DeleteFunc(slices.Clone(u.From), func(s folder.Stamp) bool { return u.To.Get(s.Path) != s.File })
	for _, name := range names {
		if err != nil {
			return err
		}
		err = f.change(u.Dir, func() error {
			stamp, err := f.install(u, name, blobs)
			if stamp.Exists() {
				stamps = append(stamps, stamp)
			}
			return err
		})
	}
	slices.SortFunc(stamps, func(a, b folder.Stamp) int { return strings.Compare(a.Path, b.Path) })
	result.Stamps = stamps
	return err
}

// untouched reports whether the files are as the scan found them.
func (f openFolder) untouched(u folder.Update, names ...string) bool {
	return f.process.world.planted == carelessFolder || !slices.ContainsFunc(names, func(name string) bool {
		old, now := stampOf(u.From, name), f.dirs[u.Dir].files[name]
		return old.Exists() && (now == nil || now.stat != old.Stat)
	})
}

func (f openFolder) install(u folder.Update, name string, blobs skill.Blobs) (folder.Stamp, error) {
	if !f.untouched(u, name) {
		return folder.Stamp{}, folder.ErrChanged
	}
	in, want := f.dirs[u.Dir], u.To.Get(name)
	if !want.Exists() {
		f.member.tell("deletes %s/%s/%s", f.path, u.Dir, name)
		if f.remove(u.Dir, name); len(in.files) == 0 {
			f.removeAll(u.Dir)
		}
		return folder.Stamp{}, nil
	}
	data, err := blobs.Blob(want.Hash)
	if err != nil {
		return folder.Stamp{}, err
	}
	if there := in.files[name]; there != nil && !u.From.Has(name) {
		if skill.Sum(there.data) != want.Hash {
			return folder.Stamp{}, errInTheWay
		}
		return folder.Stamp{File: want, Stat: there.stat}, nil
	}
	f.member.tell("writes %s/%s/%s: %s", f.path, u.Dir, name, text(data))
	return folder.Stamp{File: want, Stat: f.write(u.Dir, name, data).stat}, nil
}
