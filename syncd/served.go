package syncd

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"skillclaw/cache"
	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/syncd/reconcile"
)

// Folder is an agent's folder as the engine uses it; *folder.Folder has the contracts.
type Folder interface {
	Path() string
	Categories() bool

	Changes() []string
	Blind() error
	Seeding() bool

	Begin() error
	Find(path string) ([]string, error)
	Scan(dir string, known folder.Stamps, blobs folder.Blobs) (folder.Snapshot, error)

	Vacant(name, dir string) error
	Apply(updates []folder.Update, blobs skill.Blobs) []folder.Written
	Move(from, to string) error
	Exclude(dirs []string) error
}

// entry is what a folder and the library last agreed on about one skill.
type entry struct {
	Dir    string          `json:"dir"`
	Place  string          `json:"place,omitempty"` // the library's category path, as last followed
	Base   skill.Tree      `json:"base,omitempty"`  // nil if they have never agreed
	Stamps folder.Stamps   `json:"stamps,omitempty"`
	Older  reconcile.Older `json:"older,omitempty"`

	// Writing and Target are the journal: an update to Target has started and may not have ended.
	Writing bool       `json:"writing,omitempty"`
	Target  skill.Tree `json:"target,omitempty"`

	Hidden   time.Time `json:"hidden,omitzero"`    // when the folder's user deleted it
	Personal bool      `json:"personal,omitempty"` // Base came from the personal space
	Received bool      `json:"received,omitempty"` // some version came from a group
}

func (en *entry) shown() bool { return en != nil && en.Hidden.IsZero() }

type folderRecord struct {
	Group string `json:"group"` // the one that was ours when the folder was last listed whole
	// Strays are the directories that are not in the library and must be personal
	// when they enter it, with their SKILL.md if it has been read.
	Strays map[string]skill.Tree `json:"strays,omitempty"`
}

// served is a folder and the work that waits in it.
type served struct {
	Folder
	record  *folderRecord
	entries *cache.Table[entry] // by skill name
	names   map[string]string   // by entry's Dir

	changed  map[string]bool // paths
	stale    map[string]bool // skills that the library may have changed
	todo     []string        // directories to examine, those with an entry first
	unplaced map[string]bool // skills to put here once those are done
	retries  map[string]*retry
	problems map[string][]Problem // by directory
	blocked  map[string]*Problem  // by name: skills that have no room here; nil if that is no fault

	first     bool // what the next listing finds is personal
	reexclude bool
	departed  bool // a stray has vanished during this pass, perhaps by a rename
	vanished  *relatives[string]
}

// Attach starts serving a folder. If created, the folder has just been made, and its past is forgotten.
func (e *Engine) Attach(ctx context.Context, fo Folder, created bool) error {
	return e.do(ctx, func() error {
		entries, err := e.entriesOf(fo.Path())
		if err != nil {
			return err
		}
		f := &served{
			Folder: fo, record: e.records.Get(fo.Path()), entries: entries, names: map[string]string{},
			changed: map[string]bool{".": true}, stale: map[string]bool{}, unplaced: map[string]bool{},
			retries: map[string]*retry{}, problems: map[string][]Problem{}, blocked: map[string]*Problem{},
			reexclude: true,
		}
		if created {
			entries.Clear()
			e.hidden.clear(fo.Path())
		}
		if f.first = created || f.record == nil || f.record.Group != e.groupID(); f.record == nil {
			f.record = &folderRecord{}
		}
		if f.record.Strays == nil {
			f.record.Strays = map[string]skill.Tree{}
		}
		for name, en := range entries.All() {
			f.names[en.Dir] = name
		}
		for _, name := range e.library.names() {
			f.stale[name] = true
		}
		e.folders, e.lineage = append(e.folders, f), nil
		return nil
	})
}

// Detach stops serving the folder at a path. What is known of it is kept.
func (e *Engine) Detach(ctx context.Context, path string) error {
	return e.do(ctx, func() error {
		e.folders = slices.DeleteFunc(e.folders, func(f *served) bool { return f.Path() == path })
		return nil
	})
}

func (e *Engine) entriesOf(path string) (*cache.Table[entry], error) {
	if e.tables[path] == nil {
		entries, err := cache.OpenTable[entry](e.cache, "folder/"+path)
		if err != nil {
			return nil, err
		}
		e.tables[path] = entries
	}
	return e.tables[path], nil
}

func (e *Engine) servedAt(path string) *served {
	if i := slices.IndexFunc(e.folders, func(f *served) bool { return f.Path() == path }); i >= 0 {
		return e.folders[i]
	}
	return nil
}

// put stores an entry, at dir.
func (f *served) put(name string, en *entry, dir string) {
	if f.names[en.Dir] == name {
		delete(f.names, en.Dir)
	}
	f.reexclude = f.reexclude || en.Received && (en.Dir != dir || f.entries.Get(name) == nil)
	en.Dir, f.names[dir] = dir, name
	f.entries.Put(name, en)
}

// forget drops what is known of a skill in a folder.
func (e *Engine) forget(f *served, name string) {
	if en := f.entries.Get(name); en != nil {
		if f.names[en.Dir] == name {
			delete(f.names, en.Dir)
		}
		f.reexclude = f.reexclude || en.Received
		f.entries.Delete(name)
	}
	e.hidden.set(f.Path(), name, false)
}

func (f *served) busy() bool {
	return len(f.changed) > 0 || len(f.stale) > 0 || len(f.todo) > 0 || len(f.unplaced) > 0
}

// unsettled reports whether the folder has work that will be done in a moment.
func (f *served) unsettled(now time.Time) bool {
	if f.busy() {
		return true
	}
	for _, r := range f.retries {
		if r.why == forSave && now.Sub(r.since) < settlePatience {
			return true
		}
	}
	return false
}

// gather collects the changes and retries that are due, and returns when the next retry is.
func (f *served) gather(now time.Time) time.Time {
	for _, p := range f.Changes() {
		f.changed[p] = true
	}
	var next deadline
	for dir, r := range f.retries {
		if r.at.IsZero() {
			continue
		}
		if now.Before(r.at) {
			next.before(r.at)
		} else {
			f.changed[dir], r.at = true, time.Time{}
		}
	}
	return next.Time
}

// batchSkills and batchBytes bound one step, and so the memory that it needs and the wait of a command.
const (
	batchSkills = 500
	batchBytes  = 32 << 20
)

// work does one batch of a folder's work.
func (e *Engine) work(f *served) {
	b := e.newBatch(f)
	if err := f.Begin(); err != nil {
		// Nothing can be told of a folder in this state. A full listing makes up for what is dropped.
		f.changed, f.stale, f.todo, f.unplaced, f.retries = map[string]bool{}, map[string]bool{}, nil, map[string]bool{}, map[string]*retry{}
		b.fail(".", err)
		return
	}
	if len(f.todo) == 0 {
		b.plan()
	}
	for n := 0; n < batchSkills && b.bytes < batchBytes && len(f.todo) > 0 && e.fatal == nil; n++ {
		dir := f.todo[0]
		f.todo = f.todo[1:]
		b.examine(dir)
	}
	if len(f.todo) == 0 {
		f.todo, f.vanished, f.departed = nil, nil, false
		b.placeMissing()
	}
	b.write()
}

// batch is one step's work in one folder.
type batch struct {
	*Engine
	*served
	now     time.Time
	seeding bool
	bytes   int64
	updates []update

	waiting    map[string]*retry // the retries that the examined directories had
	pending    map[string]string // see pendingDir
	categories map[string]bool   // those that the updates will make
}

func (e *Engine) newBatch(f *served) *batch {
	return &batch{
		Engine: e, served: f, now: e.opts.Now(), seeding: f.Seeding(),
		waiting: map[string]*retry{}, categories: map[string]bool{},
	}
}

// plan turns the changed paths and stale skills into directories to examine.
func (b *batch) plan() {
	dirs := map[string]bool{}
	if b.changed["."] {
		b.changed = map[string]bool{".": true}
		b.clear(".")
		for _, name := range b.library.names() {
			b.stale[name] = true
		}
	}
	complete := true
	for p := range b.changed {
		if dir := b.skillAbove(p); dir != "" {
			dirs[dir] = true
			continue
		}
		found, err := b.Find(p)
		if err != nil {
			b.fail(".", err)
			complete = false
		}
		for _, dir := range found {
			dirs[dir] = true
		}
	}
	b.addAffected(dirs)
	if b.first {
		for dir := range dirs {
			if b.names[dir] == "" {
				b.stray(dir, b.record.Strays[dir])
			}
		}
		if b.first = !complete; complete {
			b.record.Group = b.groupID()
			b.records.Put(b.Path(), b.record)
		}
	}
	if err := b.Blind(); err != nil {
		b.report(".", ".", errors.New("changes are found by looking every few seconds, because "+err.Error()))
		b.retries["."] = &retry{why: forPoll, since: b.now, at: b.now.Add(blindPoll)}
	}
	for name := range b.blocked { // any change may have made room
		b.stale[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(b.stale)) {
		if dir := b.follow(name); dir != "" {
			dirs[dir] = true
		}
	}
	b.changed, b.stale = map[string]bool{}, map[string]bool{}

	// Known skills go first, so that one which has vanished is missed before its new name is met.
	var fresh []string
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if _, stray := b.record.Strays[dir]; stray || b.names[dir] != "" {
			b.todo = append(b.todo, dir)
		} else {
			fresh = append(fresh, dir)
		}
	}
	b.todo = append(b.todo, fresh...)
}

// skillAbove returns the directory of the shown skill that contains p, or "".
func (f *served) skillAbove(p string) string {
	for p = path.Dir(p); p != "."; p = path.Dir(p) {
		if name := f.names[p]; name != "" && f.entries.Get(name).shown() {
			return p
		}
	}
	return ""
}

// addAffected adds the directories that we know something of and that are at
// or under a changed path. Find does not return them if they are gone.
func (b *batch) addAffected(dirs map[string]bool) {
	known := func(dir string) bool {
		_, stray := b.record.Strays[dir]
		return stray || b.names[dir] != "" || b.retries[dir] != nil || b.problems[dir] != nil
	}
	above := b.changed["."]
	for p := range b.changed {
		if p != "." && known(p) {
			dirs[p] = true
		} else if b.Categories() && b.skillAbove(p) == "" {
			above = true // it may be a category
		}
	}
	if !above {
		return
	}
	all := slices.Concat(slices.Collect(maps.Keys(b.names)), slices.Collect(maps.Keys(b.record.Strays)),
		slices.Collect(maps.Keys(b.retries)), slices.Collect(maps.Keys(b.problems)))
	for _, dir := range all {
		for p := dir; p != "."; {
			if p = path.Dir(p); b.changed[p] {
				dirs[dir] = true
				break
			}
		}
	}
}

// stray notes a directory that must be personal whenever it enters the library.
func (b *batch) stray(dir string, files skill.Tree) {
	if old, ok := b.record.Strays[dir]; !ok || !old.Equal(files) {
		b.record.Strays[dir] = files
		b.records.Put(b.Path(), b.record)
		b.lineage.add(b.Engine, files)
	}
}

func (b *batch) unstray(dir string) {
	if _, ok := b.record.Strays[dir]; ok {
		delete(b.record.Strays, dir)
		b.records.Put(b.Path(), b.record)
	}
}
