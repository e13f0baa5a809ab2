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

// settle reconciles a skill that the folder and the library both know by name.
func (b *batch) settle(c *candidate) error {
	en := c.entry
	head, space := b.library.get(cmp.Or(c.from, c.name))
	in := reconcile.Input{Base: en.Base, Folder: c.tree, Older: en.Older, Seen: en.Rejected}
	if head != nil {
		in.Library, in.Retired = head.Files, head.Removed
	}
	shared := space != nil && space == b.library.group
	if shared && en.Personal && !c.tree.Equal(en.Base) && (c.personal || !b.library.isMerged(cmp.Or(c.from, c.name))) {
		in.Base, in.Older = nil, nil // the name has passed to the group, and this is an edit of the personal skill
	}
	if !c.tree.Equal(en.Base) || c.from != "" { // the user has these powers already
		if err := b.allow(c.name, c.tree); err != nil {
			return err
		}
	}
	agreed, err := reconcile.Decide(in, b.cache)
	if reason := merge.Conflict(""); errors.As(err, &reason) && c.from != "" {
		// It can't take the old skill's place, so both stay.
		b.stale[c.from], c.from, en.Base, en.Older = true, "", nil, nil
		return b.settle(c)
	} else if reason != "" {
		b.recordConflict(&conflict{Skill: c.name, Folder: b.Path(), Mine: c.tree, Shared: shared && in.Base != nil, Reason: string(reason)})
		if en.Personal || space == b.library.personal {
			b.stray(c.dir, c.tree) // so that a copy of this side is personal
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
	if agreed != nil && !current && b.risks.Get(c.name) != nil {
		if current, err = b.mayStay(c, space); err != nil {
			return err
		}
		agreed = nil // if it may not, what may be shown takes its place
	}
	personal := en.Personal && !current || space == b.library.personal
	if !c.tree.Equal(en.Base) || en.Rejected != nil || en.Personal != personal {
		// The library has the folder's changes now, so the folder's tree is a base of both.
		en.agree(c.tree)
		en.Personal = personal
		b.put(c.name, en, c.dir)
	}
	switch {
	case current && b.mayLeave(c, space):
		b.schedule(c.name, en, nil, space)
	case current:
	case c.snap.Linked && agreed == nil:
		b.report(c.dir, c.dir, errors.New("the skill was removed, but this is a link and is left alone"))
	case c.snap.Linked:
		b.report(c.dir, c.dir, fmt.Errorf("the library has a newer version, but a link is never written through; see `skillclaw skills diff %s`", c.name))
	case slices.ContainsFunc(c.snap.Unsaved, func(file string) bool { return agreed.Get(file) != c.tree.Get(file) }):
		return folder.ErrChanged
	default:
		if heir := b.library.successor(c.name); heir != "" {
			b.inherit(heir, en, head.Into != "")
			b.leaveRemnant(c.name, en)
		}
		b.schedule(c.name, en, agreed, space)
		if b.leaving[c.name] {
			b.changed[c.dir] = true
		}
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
	if change.Files, change.Saved = files, !c.personal; change.Saved {
		b.busyAt = b.now
		b.noteUse(c.name, b.now)
	}
	if b.Categories() && (c.moved || c.from != "" || !head.Live()) {
		change.Place, c.entry.Place = c.dir, c.dir
	}
	target, why, err := b.spaceFor(c, files, head, space)
	if err != nil {
		return err
	}
	change.Reason += why
	b.choices.passPowers(c.from, c.name) // the files may have a held power merged in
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
	return b.queueScreened(target, change, b.Path(), b.screenSave)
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
	if head.Live() {
		return lib.group, "", nil
	}
	file, err := b.personalFile(nil, files)
	if file != "" {
		return lib.personal, "; personal, because " + file + " is like a personal skill's", nil
	}
	return lib.group, "", err
}
