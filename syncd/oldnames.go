package syncd

import (
	"context"
	"errors"
	"path"
	"slices"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// A skill that was renamed or folded into another still has its old path, since scripts and schedules name it.
// A mount shows it from the shelf. In a plain folder the files are there, but for the SKILL.md that would list it.

// remnant is an old name that a folder once listed.
type remnant struct {
	Dir      string        `json:"dir"`
	Stamps   folder.Stamps `json:"stamps,omitempty"` // of the files that we have put there
	Received bool          `json:"received,omitempty"`

	tended bool // since the engine started, or its successor last changed
}

// heirOf returns the skill that an old name stands for in the folder, or "".
func (b *batch) heirOf(name string) string {
	heir := b.library.successor(name)
	if heir == "" || !b.shows(heir) || slices.Contains(b.record.Vacated, name) {
		return ""
	}
	return heir
}

func (b *batch) shelveOldName(name string) {
	delete(b.oldNames, name)
	if heir := b.library.successor(name); heir != "" {
		b.oldNames[name] = heir
	}
	if heir := b.heirOf(name); heir != "" {
		b.shelveAs(name, heir, oldName)
	} else {
		b.view.Shelf.remove(name)
	}
}

// vacate ends an old name in a folder, until the name is next a skill's.
func (e *Engine) vacate(f *served, name string) {
	f.record.Vacated, f.stale[name] = append(f.record.Vacated, name), true
	e.records.Put(f.Path(), f.record)
}

// followHeirs has the old names of the stale skills looked at too.
func (b *batch) followHeirs() {
	for name, heir := range b.oldNames {
		if b.stale[heir] {
			b.stale[name] = true
		}
	}
	for name, r := range b.remnants.All() {
		r.tended = r.tended && !b.stale[name]
	}
	if kept := slices.DeleteFunc(slices.Clone(b.record.Vacated), func(name string) bool { return b.library.head(name).Live() }); len(kept) < len(b.record.Vacated) {
		b.record.Vacated = kept
		b.records.Put(b.Path(), b.record)
	}
}

// leaveRemnant notes that a skill's directory has gone, or is about to, because another name has taken its place.
func (b *batch) leaveRemnant(name string, en *entry) {
	if heir := b.library.successor(name); heir != "" {
		b.remnants.Put(name, &remnant{Dir: en.Dir, Received: en.Received || !en.Personal && b.library.group != nil})
		b.reexclude = true
	}
}

// inherit has a skill take the place in the folder of one that was folded into it, or renamed to it.
func (b *batch) inherit(heir string, from *entry, folded bool) {
	if folded && b.hidden.has(b.Path(), heir) { // who deletes one of two copies means to keep the other
		if c := b.conflicts.Get(conflictKey(heir, b.Path())); c != nil {
			b.detach(c)
		}
		b.forget(b.served, heir)
	}
	if en := b.entries.Get(heir); !from.Placed && en.shown() {
		en.Placed = false
		b.put(heir, en, en.Dir)
	} else if en == nil {
		b.heirs[heir], b.unplaced[heir] = b.heirs[heir] || !from.Placed, true
	}
}

// Uncover gives the old names in a folder their files, because its mount is about to go.
func (e *Engine) Uncover(ctx context.Context, folder string) error {
	return e.do(ctx, func() error {
		if f := e.servedAt(folder); f != nil && f.view.Shelf.mounted() && f.Begin() == nil {
			f.uncovered = true
			for _, r := range f.remnants.All() {
				r.tended = false
			}
			e.newBatch(f).tendRemnants()
		}
		return nil
	})
}

// recoverRemnants finds the old names' directories once the cache has lost them, so that they stay current and out of git.
func (b *batch) recoverRemnants(found map[string]bool) {
	categories := map[string]bool{}
	for dir := range found {
		for dir = path.Dir(dir); dir != "."; dir = path.Dir(dir) {
			categories[dir] = true
		}
	}
	for _, name := range b.library.names() {
		if b.library.successor(name) == "" {
			continue
		}
		head, space := b.library.get(name)
		dir := b.homes(name, head.Place)[0]
		if _, err := b.Scan(dir, nil, b.cache); errors.Is(err, folder.ErrNoEntrypoint) && !categories[dir] {
			b.remnants.Put(name, &remnant{Dir: dir, Received: space == b.library.group})
		}
	}
}

// tendRemnants gives each old name its successor's files, and takes them away when the name is wanted or the successor is gone.
func (b *batch) tendRemnants() {
	for _, name := range b.remnants.Keys() {
		r, holder := b.remnants.Get(name), b.entries.Get(b.names[b.remnants.Get(name).Dir])
		if r.tended || holder.shown() && holder.Writing {
			continue
		}
		var files skill.Tree
		heir := b.heirOf(name)
		if r.tended = true; heir != "" && (!b.view.Shelf.mounted() || b.uncovered || !b.Bare(r.Dir, r.Stamps)) {
			files = slices.DeleteFunc(slices.Clone(b.visible(heir)), func(f skill.File) bool { return path.Base(f.Path) == skill.Entrypoint })
		}
		if holder.shown() || b.isPending(path.Base(r.Dir)) {
			b.remnants.Delete(name)
			continue
		}
		if !files.Equal(r.Stamps.Tree()) {
			if _, space := b.library.get(heir); heir != "" && space == b.library.group && !r.Received {
				r.Received, b.reexclude = true, true
				b.remnants.Put(name, r)
			}
			if b.excludeReceived() != nil {
				r.tended = false // and write reports it
				continue
			}
			written := b.Apply([]folder.Update{{Dir: r.Dir, From: r.Stamps, To: files}}, b.cache)[0]
			if written.Err != nil { // someone has changed the files, so they are left as they are, and out of git
				continue
			}
			r.Stamps = written.Stamps
			b.remnants.Put(name, r)
		}
		if heir == "" {
			b.remnants.Delete(name)
		}
	}
}
