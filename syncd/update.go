package syncd

import (
	"fmt"
	"slices"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// update is a write that has been journalled.
type update struct {
	name  string
	entry *entry
}

// schedule journals an update of the folder to target, which write then makes.
func (b *batch) schedule(name string, en *entry, target skill.Tree, space *group.Space) {
	en.Writing, en.Target, en.Older = true, target, en.Older.Replaced(en.Base, target)
	if space == b.library.group && !en.Received {
		en.Received, b.reexclude = true, true
	}
	b.put(name, en, en.Dir)
	b.bytes += target.Size()
	b.updates = append(b.updates, update{name, en})
}

func (f *served) received() (dirs []string) {
	for _, en := range f.entries.All() {
		if en.Received {
			dirs = append(dirs, en.Dir)
		}
	}
	for _, r := range f.remnants.All() {
		if r.Received {
			dirs = append(dirs, r.Dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}

// excludeReceived makes the journal durable, and keeps what it is about to write out of git.
func (b *batch) excludeReceived() (err error) {
	if !b.flush() {
		return b.flushErr
	}
	if b.reexclude {
		err = b.Exclude(b.received())
	}
	b.reexclude = err != nil
	return err
}

// write makes the batch's updates, once they are journalled and kept out of git.
func (b *batch) write() {
	if len(b.updates) == 0 && !b.reexclude {
		return
	}
	if err := b.excludeReceived(); err != nil {
		b.fail(".", fmt.Errorf("updates wait: %w", err))
		return
	}
	requests := make([]folder.Update, len(b.updates))
	for i, u := range b.updates {
		requests[i] = folder.Update{Dir: u.entry.Dir, From: u.entry.Stamps, To: u.entry.Target}
		if len(u.entry.Stamps) > 0 { // a file that is still being saved is in neither
			requests[i].To = slices.DeleteFunc(slices.Clone(u.entry.Target), func(f skill.File) bool {
				return u.entry.Base.Get(f.Path) == f && !u.entry.Stamps.Has(f.Path)
			})
		}
	}
	for i, written := range b.Apply(requests, b.cache) {
		name, en := b.updates[i].name, b.updates[i].entry
		switch head, space := b.library.get(name); {
		case written.Err != nil:
			b.fail(en.Dir, written.Err) // the journal stays, for the next look to read
		case en.Target == nil:
			b.forget(b.served, name)
			b.stale[name] = true // it may belong on the shelf
		default:
			en.Base, en.Stamps, en.Writing, en.Target = en.Target, written.Stamps, false, nil
			en.Identity, en.Personal = written.Identity, space == b.library.personal
			b.put(name, en, en.Dir)
			b.view.Shelf.remove(name)
			if !head.Live() || !head.Files.Equal(en.Base) { // it was begun before a crash
				b.stale[name] = true
			}
		}
	}
}
