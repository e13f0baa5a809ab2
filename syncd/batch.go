package syncd

import (
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"skillclaw/fs/skill"
)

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
		f.unreviewed = false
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
		f.todo, f.vanished, f.departed, f.listed = nil, nil, false, true
		b.tendRemnants()
		b.choose()
		b.tendFinder()
		b.placeMissing()
	}
	b.write()
}

// batch is one step's work in one folder.
type batch struct {
	*Engine
	*served
	now     time.Time
	bytes   int64
	updates []update

	waiting    map[string]*retry // the retries that the examined directories had
	again      map[string]bool   // skills that planning has made stale once more
	pending    map[string]bool   // see isPending
	categories map[string]bool   // those that the updates will make
}

func (e *Engine) newBatch(f *served) *batch {
	return &batch{
		Engine: e, served: f, now: e.opts.Now(),
		again: map[string]bool{}, waiting: map[string]*retry{}, categories: map[string]bool{},
	}
}

// plan turns the changed paths and stale skills into directories to examine.
func (b *batch) plan() {
	dirs := map[string]bool{}
	if b.unreviewed {
		b.unreviewed = false
		b.review(b.opts.Brief) // a command may come at any time
	}
	if b.changed["."] {
		b.changed = map[string]bool{".": true}
		b.clear(".")
		b.recoverMoves()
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
			b.stray(dir, b.record.Strays[dir])
		}
		for name, en := range b.entries.All() {
			en.Personal = true // whatever group it came from, it was not this one
			b.entries.Put(name, en)
		}
		if b.rebuilding {
			b.recoverRemnants(dirs)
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
	b.followHeirs()
	for _, name := range slices.Sorted(maps.Keys(b.stale)) {
		if dir := b.follow(name); dir != "" {
			dirs[dir] = true
		}
	}
	b.changed, b.stale, b.again = map[string]bool{}, b.again, map[string]bool{}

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
		b.lineage.add(b.Engine, "", files)
	}
}

func (b *batch) unstray(dir string) {
	if _, ok := b.record.Strays[dir]; ok {
		delete(b.record.Strays, dir)
		b.records.Put(b.Path(), b.record)
	}
}
