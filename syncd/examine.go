package syncd

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/merge"
	"skillclaw/syncd/reconcile"
)

// examine brings one directory and the library into agreement, or says why it can't.
func (b *batch) examine(dir string) {
	b.clear(dir)
	name := b.names[dir]
	en := b.entries.Get(name)
	if en == nil && b.skillAbove(dir) != "" {
		return // part of a skill whose own SKILL.md is away for a moment
	}
	var known folder.Stamps
	if en != nil {
		known = en.Stamps
	}
	snap, err := b.Scan(dir, known, b.cache)
	switch {
	case errors.Is(err, folder.ErrForeign):
		b.forget(b.served, name)
		b.stray(dir, nil) // should the agent disown it, it is still not ours to share
		return
	case errors.Is(err, folder.ErrAbsent), errors.Is(err, folder.ErrNoEntrypoint):
		b.miss(name, dir, errors.Is(err, folder.ErrAbsent))
		return
	case err == nil:
		err = b.take(name, dir, snap)
	}
	if err != nil {
		if b.departed && en == nil {
			b.stray(dir, b.record.Strays[dir])
		}
		b.fail(dir, err)
	}
}

// miss handles a directory that holds no skill.
func (b *batch) miss(name, dir string, gone bool) {
	en := b.entries.Get(name)
	if _, stray := b.record.Strays[dir]; stray && gone {
		b.departed = true
		b.unstray(dir)
	}
	switch {
	case !en.shown():
	case en.Writing && (en.Base == nil || en.Target == nil): // we were putting it here, or removing it
		b.forget(b.served, name)
		b.unplaced[name] = true
	case !gone && b.waited(dir, forDelete) < deletePatience:
		b.later(dir, forDelete)
	default:
		b.opts.Log.Info("hidden in this folder", "skill", name, "folder", b.Path())
		en.Hidden, en.Stamps, en.Writing, en.Target = b.now, nil, false, nil
		b.put(name, en, dir)
		b.hidden.set(b.Path(), name, true)
		b.vanished = nil
	}
}

// take handles a skill that is in the folder. name is empty if the directory is new.
func (b *batch) take(name, dir string, snap folder.Snapshot) error {
	for _, err := range snap.Skipped {
		b.report(dir, dir, err)
	}
	en, tree := b.entries.Get(name), snap.Stamps.Tree()
	if en != nil && en.Writing {
		if len(snap.Unsaved) > 0 {
			return folder.ErrChanged
		}
		en.Base, en.Writing, en.Target = reconcile.Advance(en.Base, en.Target, tree), false, nil
		b.put(name, en, dir)
	}
	edited := !en.shown() || !tree.Equal(en.Base)
	if len(snap.Unsaved) > 0 || snap.Moving && edited || b.seeding && en == nil {
		if b.later(dir, forSave); b.waited(dir, forSave) < savePatience {
			return nil
		}
		// A log that is always open must not stop the rest of its skill.
		for _, file := range snap.Unsaved {
			b.report(dir, path.Join(dir, file), errors.New("not synced while a program is writing to it"))
			if en != nil {
				tree = tree.With(file, en.Base.Get(file))
			}
		}
		edited = !en.shown() || !tree.Equal(en.Base)
	}
	if en != nil && !slices.Equal(en.Stamps, snap.Stamps) {
		en.Stamps = snap.Stamps
		b.put(name, en, dir)
	}
	c := &candidate{name: name, dir: dir, entry: en, snap: snap, tree: tree}
	if edited {
		b.bytes += tree.Size()
		if ready, err := b.admit(c); !ready || err != nil {
			return err
		}
	}
	return b.settle(c)
}

// candidate is a skill as a folder has it, on its way to the library.
type candidate struct {
	name, dir string
	entry     *entry
	snap      folder.Snapshot
	tree      skill.Tree
	private   bool   // by its front matter
	from      string // its old name, if it was renamed
	moved     bool   // to another category
	personal  bool   // by where it was found
}

// admit checks a new or edited skill, and finds out which skill of the library it is.
func (b *batch) admit(c *candidate) (ready bool, err error) {
	_, stray := b.record.Strays[c.dir]
	c.personal = stray || b.departed && c.entry == nil
	if doc := c.tree.Get(skill.Entrypoint); c.personal && doc.Exists() {
		defer func() {
			if !ready { // so that a copy of it is personal too
				b.stray(c.dir, skill.Tree{doc})
			}
		}()
	}
	if err := errors.Join(skill.CheckPlace(c.dir), c.tree.Check()); err != nil {
		return false, err
	}
	header, err := skill.ReadHeader(c.tree, b.cache)
	if err != nil {
		return false, err
	}
	c.private = header.Private
	if c.entry.shown() {
		deletes := reconcile.OnlyDeletes(c.entry.Base, c.tree) && !c.tree.Equal(filesOf(b.library.head(c.name)))
		if deletes && b.waited(c.dir, forDelete) < deletePatience {
			b.later(c.dir, forDelete)
			return false, nil
		}
		return true, nil
	}
	return true, b.identify(c)
}

func filesOf(head *group.Head) skill.Tree {
	if head == nil {
		return nil
	}
	return head.Files
}

// settle reconciles a skill that the folder and the library both know by name.
func (b *batch) settle(c *candidate) error {
	en := c.entry
	head, space := b.library.get(cmp.Or(c.from, c.name))
	in := reconcile.Input{Base: en.Base, Folder: c.tree, Older: en.Older}
	if head != nil {
		in.Library, in.Retired = head.Files, head.Removed
	}
	if en.Personal && space != nil && space == b.library.group && !b.library.isMerged(cmp.Or(c.from, c.name)) && !c.tree.Equal(en.Base) {
		in.Base, in.Older = nil, nil // the name has passed to the group, and this is an edit of the personal skill
	}
	agreed, err := reconcile.Decide(in, b.cache)
	if reason := merge.Conflict(""); errors.As(err, &reason) && c.from != "" {
		// It can't take the old skill's place, so both stay.
		b.stale[c.from], c.from, en.Base, en.Older = true, "", nil, nil
		return b.settle(c)
	} else if reason != "" {
		b.recordConflict(&conflict{Skill: c.name, Folder: b.Path(), Mine: c.tree, Reason: string(reason)})
		if en.Personal || space == b.library.personal {
			b.stray(c.dir, skill.Tree{c.tree.Get(skill.Entrypoint)}) // so that a copy of this side is personal
		}
		return nil
	}
	if err != nil {
		return err
	}
	if agreed != nil && (!head.Live() || !agreed.Equal(head.Files) || c.from != "" || c.moved) {
		if err := b.publish(c, agreed, head, space); err != nil {
			return err
		}
		_, space = b.library.get(c.name)
	}
	b.conflicts.Delete(conflictKey(c.name, b.Path()))
	b.unstray(c.dir)

	current := agreed.Equal(c.tree)
	personal := en.Personal && !current || space == b.library.personal
	if !c.tree.Equal(en.Base) || en.Personal != personal {
		// The library has the folder's changes now, so the folder's tree is a base of both.
		en.Older, en.Base, en.Personal = en.Older.Saved(en.Base, c.tree), c.tree, personal
		b.put(c.name, en, c.dir)
	}
	switch {
	case current:
	case c.snap.Linked && agreed == nil:
		b.report(c.dir, c.dir, errors.New("the skill was removed, but this is a link and is left alone"))
	case c.snap.Linked:
		b.report(c.dir, c.dir, fmt.Errorf("the library has a newer version, but a link is never written through; see `skillclaw skills diff %s`", c.name))
	case slices.ContainsFunc(c.snap.Unsaved, func(file string) bool { return agreed.Get(file) != c.tree.Get(file) }):
		return folder.ErrChanged
	default:
		b.schedule(c.name, en, agreed, space)
	}
	return nil
}

// publish makes files the library's next version of a skill, in the space where it belongs.
func (b *batch) publish(c *candidate, files skill.Tree, head *group.Head, space *group.Space) error {
	verb := "edited in"
	switch {
	case !head.Live():
		verb = "added in"
	case c.from != "":
		verb = "renamed from " + c.from + " in"
	case c.moved && files.Equal(head.Files):
		verb = "moved to " + c.dir + " in"
	case !files.Equal(c.tree):
		verb = "merged with an edit in"
	}
	// The last two elements, as in .claude/skills, tell the agent and nothing of the user.
	where := path.Join(filepath.Base(filepath.Dir(b.Path())), filepath.Base(b.Path()))
	change := b.change(c.name, verb+" "+where)
	change.Files = files
	if b.Categories() && (c.moved || c.from != "" || !head.Live()) {
		change.Place, c.entry.Place = c.dir, c.dir
	}
	target, why, err := b.spaceFor(c, files, head, space)
	if err != nil {
		return err
	}
	change.Reason += why
	if target == space {
		change.From = c.from
	} else if head.Live() {
		change.Place = cmp.Or(change.Place, head.Place)
		b.stale[cmp.Or(c.from, c.name)] = true
	}
	if head == nil && target.Len() >= skill.MaxSkills {
		return skill.ErrTooManySkills
	}
	if c.private && space != nil && space == b.library.group {
		if err := b.moved(space.Withdraw(cmp.Or(c.from, c.name))...); err != nil {
			return err
		}
	}
	return b.queue(target, change, b.Path())
}

// spaceFor returns the space that a version goes to and, if that may surprise, why.
func (b *batch) spaceFor(c *candidate, files skill.Tree, head *group.Head, space *group.Space) (*group.Space, string, error) {
	lib := b.library
	switch {
	case lib.group == nil || c.private || space == lib.personal && head.Live():
		return lib.personal, "", nil
	case !head.Live() && (c.personal || c.entry.Personal || b.opts.HoldNew || head != nil && head.Private):
		return lib.personal, "", nil
	}
	if head.Live() { // an edit of the group's skill, unless all of it was replaced
		if like, err := b.compare(head.Files, files); err != nil || like.OfLonger >= unrelated {
			return lib.group, "", err
		}
	}
	derived, err := b.derivesFromPersonal(files)
	if derived {
		return lib.personal, "; personal, because it is like a personal skill", err
	}
	return lib.group, "", err
}
