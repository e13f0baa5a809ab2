package syncd

import (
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

// inherit has a skill take the place in the folder of one that was folded into it.
func (b *batch) inherit(heir string, folded *entry) {
	if en := b.entries.Get(heir); !folded.Placed && en.shown() {
		en.Placed = false
		b.put(heir, en, en.Dir)
	} else if en == nil {
		b.heirs[heir], b.stale[heir] = !folded.Placed, true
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
		if r.tended = true; heir != "" && (!b.view.Shelf.mounted() || !b.Bare(r.Dir, r.Stamps)) {
			files = slices.DeleteFunc(slices.Clone(b.visible(heir)), func(f skill.File) bool { return path.Base(f.Path) == skill.Entrypoint })
		}
		ours := !holder.shown() && !b.isPending(path.Base(r.Dir))
		if ours && !files.Equal(r.Stamps.Tree()) {
			if b.excludeReceived() != nil {
				r.tended = false // and write reports it
				continue
			}
			written := b.Apply([]folder.Update{{Dir: r.Dir, From: r.Stamps, To: files}}, b.cache)[0]
			r.Stamps, ours = written.Stamps, written.Err == nil // someone has changed the files, so they are theirs
			b.remnants.Put(name, r)
		}
		if heir == "" || !ours {
			b.remnants.Delete(name)
		}
	}
}
