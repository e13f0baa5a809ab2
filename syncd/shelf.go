package syncd

import (
	"context"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// Shelf is the skills that a folder does not list. The engine fills it, and a mount reads it
// without waiting for the engine. It outlasts an engine, as a mount does.
type Shelf struct {
	Pages func() map[string]string // of the wiki; optional

	refresh func(dir string) // tells the mount; nil if there is none
	owner   atomic.Pointer[shelfOwner]

	mu         sync.RWMutex
	byName     map[string]shelved
	byPlace    map[string]string // the names of those in categories
	categories map[string]int    // how many are below each
	overflow   int
}

type shelfOwner struct {
	*Engine
	folder *served
}

type shelved struct {
	files skill.Tree
	time  int64
	place string // if that is not its name
	why   shelfReason
}

type shelfReason uint8

const (
	overflow shelfReason = iota
	otherSystem
	oldName
)

var _ folder.Shelf = (*Shelf)(nil)

// Mount says that a mount shows the shelf, and hears of each path that changes. Call it before Attach.
func (s *Shelf) Mount(refresh func(dir string)) { s.refresh = refresh }

func (s *Shelf) mounted() bool { return s.refresh != nil }

// bind empties the shelf for an engine to fill.
func (s *Shelf) bind(e *Engine, f *served) {
	s.mu.Lock()
	had := len(s.byName)
	s.byName, s.byPlace, s.categories, s.overflow = map[string]shelved{}, map[string]string{}, map[string]int{}, 0
	s.mu.Unlock()
	if s.owner.Store(&shelfOwner{e, f}); had > 0 && s.mounted() {
		s.refresh(".")
	}
}

// At implements folder.Shelf.
func (s *Shelf) At(dir string) (folder.Shelved, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.categories[dir] > 0 {
		return folder.Shelved{}, true
	}
	item, ok := s.byName[s.nameAt(dir)]
	return folder.Shelved{Files: item.files, Time: time.Unix(0, item.time), OldName: item.why == oldName}, ok
}

func (s *Shelf) nameAt(dir string) string {
	if name, placed := s.byPlace[dir]; placed {
		return name
	}
	return dir
}

// placed returns the skill that is shelved at a path in a category, or "".
func (s *Shelf) placed(dir string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byPlace[dir]
}

// Blob implements skill.Blobs.
func (s *Shelf) Blob(hash skill.Hash) ([]byte, error) {
	if owner := s.owner.Load(); owner != nil {
		return owner.cache.Stored.Blob(hash)
	}
	return nil, skill.ErrNoBlob
}

// Vacate implements folder.Shelf.
func (s *Shelf) Vacate(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := s.nameAt(dir)
	if item, ok := s.byName[name]; ok && item.why == oldName {
		s.drop(name)
		owner := s.owner.Load()
		go func() {
			_ = owner.do(context.Background(), func() error { owner.vacate(owner.folder, name); return nil })
		}()
	}
}

func (s *Shelf) overflowing() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.overflow
}

func (s *Shelf) remove(name string) { s.set(name, nil) }

// set shelves a skill, or with nil takes it off.
func (s *Shelf) set(name string, item *shelved) {
	s.mu.Lock()
	old, had := s.byName[name]
	if !had && item == nil || had && item != nil && old.why == item.why && old.place == item.place && old.files.Equal(item.files) {
		s.mu.Unlock()
		return
	}
	changed := append(s.drop(name), name)
	if item != nil {
		s.byName[name] = *item
		changed = append(changed, s.count(name, *item, 1)...)
	}
	s.mu.Unlock()
	for _, dir := range changed {
		if s.mounted() {
			s.refresh(dir)
		}
	}
}

// drop returns the paths, besides the name, that it has changed.
func (s *Shelf) drop(name string) (changed []string) {
	item, ok := s.byName[name]
	if !ok {
		return nil
	}
	delete(s.byName, name)
	return s.count(name, item, -1)
}

// count adds a skill to the totals and the categories, or takes it from them.
func (s *Shelf) count(name string, item shelved, n int) (changed []string) {
	if item.why == overflow {
		s.overflow += n
	}
	if item.place == "" {
		return nil
	}
	if delete(s.byPlace, item.place); n > 0 {
		s.byPlace[item.place] = name
	}
	for dir := path.Dir(item.place); dir != "."; dir = path.Dir(dir) {
		before := s.categories[dir]
		if s.categories[dir] += n; before == 0 || before+n == 0 {
			changed = append(changed, dir)
		}
	}
	return append(changed, item.place)
}

// shelve has a skill of the library resolve in the folder without being listed.
func (b *batch) shelve(name string, why shelfReason) { b.shelveAs(name, name, why) }

func (b *batch) shelveAs(name, source string, why shelfReason) {
	item := shelved{files: b.visible(source), time: b.library.head(source).Time.UnixNano(), why: why}
	if place := b.homes(name, b.library.head(name).Place)[0]; place != name {
		item.place = place
	}
	b.view.Shelf.set(name, &item)
}
