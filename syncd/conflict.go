package syncd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// conflict is this machine's side of a disagreement. The other side is the library's version.
type conflict struct {
	Skill  string     `json:"skill"`
	Folder string     `json:"folder,omitempty"` // the one that shows this side, if any does
	ID     string     `json:"id,omitempty"`     // tells apart those that have no folder
	Mine   skill.Tree `json:"mine,omitempty"`   // nil for a removal
	Shared bool       `json:"shared,omitempty"` // Mine began as the group's skill
	Reason string     `json:"reason"`
	// Imported marks a side that came from a mirror. To the user it is theirs, and the library's version is mine.
	Imported bool `json:"imported,omitempty"`

	clash bool // Mine is a personal skill, and the other side is the group's
}

func conflictKey(name, folder string) string { return name + "/" + folder }

func (c *conflict) key() string { return conflictKey(c.Skill, cmp.Or(c.Folder, c.ID)) }

func (e *Engine) recordConflict(c *conflict) {
	if old := e.conflicts.Get(c.key()); old == nil || !old.Mine.Equal(c.Mine) {
		e.opts.Log.Warn("conflict", "skill", c.Skill, "folder", c.Folder, "reason", c.Reason)
		if e.conflicts.Put(c.key(), c); old == nil {
			e.notify(Event{Kind: "conflict", Skill: c.Skill, Folder: c.Folder, Reason: c.Reason})
		}
	}
}

// renameConflict has the folder's side, if it has one, follow its skill.
func (b *batch) renameConflict(from, to string) {
	if c := b.conflicts.Get(conflictKey(from, b.Path())); c != nil {
		b.conflicts.Delete(c.key())
		c.Skill = to
		b.conflicts.Put(c.key(), c)
	}
}

// detach keeps a side that its folder no longer shows.
func (e *Engine) detach(c *conflict) {
	e.conflicts.Delete(c.key())
	c.Folder, c.ID = "", c.Mine.Hash().String()
	e.conflicts.Put(c.key(), c)
}

// spareConflict keeps the side of a deleted directory, whose only copy it may be, when another skill takes its name.
func (b *batch) spareConflict(next *candidate) error {
	c := b.conflicts.Get(conflictKey(next.name, b.Path()))
	if c == nil || c.Mine == nil || c.Mine.Equal(next.tree) {
		return nil
	}
	like, err := b.compare(c.Mine, next.tree)
	if err == nil && like.OfShorter < unrelated {
		b.detach(c)
	}
	return err
}

// reject keeps unsent work that lost to the log.
func (e *Engine) reject(space *group.Space, r *group.Rejected) error {
	if r.Imported {
		e.recordConflict(importedConflict(r, !space.Head(r.Skill).Live()))
		return nil
	}
	if r.Evolved != nil && r.Origin == "" && r.Evolved.Engine != Mediator {
		return nil // it is no person's work, and Publish reports it
	}
	if r.BaseFiles == nil && space == e.library.group && e.library.isMerged(r.Skill) {
		// A personal skill was pushed as someone else took its name. It is personal again.
		c := e.change(r.Skill, "not shared: the group has another skill of this name")
		c.Files = r.Files
		return e.queue(e.library.personal, c, r.Origin)
	}
	c := &conflict{Skill: r.Skill, ID: r.ID, Mine: r.Files, Shared: space == e.library.group, Reason: r.Reason}
	if r.Origin != "" {
		entries, err := e.entriesOf(r.Origin)
		if err != nil {
			return err
		}
		// The folder where it was made keeps it, as an edit that is yet to be agreed.
		if en := entries.Get(r.Was); en.shown() && !en.Writing && en.Base.Equal(r.Files) {
			en.Base, en.Rejected = r.BaseFiles, r.Files
			c.Skill, c.Folder, c.ID = r.Was, r.Origin, "" // it follows a rename when the folder does
			entries.Put(r.Was, en)
		}
	}
	e.recordConflict(c)
	return nil
}

const clashReason = "your personal skill differs from the group's of this name"

// openConflicts returns the conflicts, sorted by skill.
func (e *Engine) openConflicts() []*conflict {
	var all []*conflict
	for _, key := range e.conflicts.Keys() {
		all = append(all, e.conflicts.Get(key))
	}
	for name := range e.library.clashes {
		mine := e.library.personal.Head(name).Files
		all = append(all, &conflict{Skill: name, Mine: mine, Reason: clashReason, clash: true})
	}
	slices.SortStableFunc(all, func(a, b *conflict) int { return strings.Compare(a.Skill, b.Skill) })
	return all
}

// conflictsOf returns a skill's conflicts, or those in one folder. A clash with
// the group comes up only when this machine agrees with itself.
func (e *Engine) conflictsOf(name, folder string) []*conflict {
	found := slices.DeleteFunc(e.openConflicts(), func(c *conflict) bool {
		return c.Skill != name || folder != "" && c.Folder != folder
	})
	if slices.ContainsFunc(found, func(c *conflict) bool { return !c.Imported }) {
		found = slices.DeleteFunc(found, func(c *conflict) bool { return c.Imported })
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(c *conflict) bool { return c.clash })
	}
	return found
}

// theirs returns the other side of a conflict, or nil for a removal.
func (e *Engine) theirs(c *conflict) skill.Tree {
	head := e.library.head(c.Skill)
	if c.clash || c.Imported && e.library.group != nil {
		head = e.library.group.Head(c.Skill)
	}
	if !head.Live() {
		return nil
	}
	return head.Files
}

// Resolution is a person's decision on a conflict.
type Resolution struct {
	Skill  string
	Keep   string // mine, theirs or both
	As     string // the name for my side, with both
	Folder string // whose side is mine, if several folders have one
	Seen   string // optional: only the conflict that Conflicts gave this mark, and only if neither side has changed
}

// mark tells a conflict from any other, and from itself once a side has changed.
func (e *Engine) mark(c *conflict) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, c.key(), c.Mine.Hash(), e.theirs(c).Hash())))
}

// Resolve ends a skill's conflicts. It returns where sides that no log holds were saved.
func (e *Engine) Resolve(ctx context.Context, r Resolution) ([]string, error) {
	return command(ctx, e, []string{r.Skill}, func() (saved []string, err error) {
		found := slices.DeleteFunc(e.conflictsOf(r.Skill, r.Folder), func(c *conflict) bool { return r.Seen != "" && e.mark(c) != r.Seen })
		switch {
		case len(found) == 0 && r.Seen != "":
			return nil, errors.New("it has changed since you read it")
		case len(found) == 0:
			return nil, fmt.Errorf("%s has no conflict; `skillclaw status` lists those that do", r.Skill)
		case found[0].Imported:
			return nil, e.resolveImported(found[0], r)
		case r.Keep == "theirs":
			return e.keepTheirs(found)
		case slices.ContainsFunc(found, func(c *conflict) bool { return !c.Mine.Equal(found[0].Mine) && c.Folder != "" }):
			var folders []string
			for _, c := range found {
				folders = append(folders, cmp.Or(c.Folder, "(no folder)"))
			}
			return nil, fmt.Errorf("%s has a different side in each of %s; choose one with --folder", r.Skill, strings.Join(folders, ", "))
		}
		found = slices.DeleteFunc(found, func(c *conflict) bool { return !c.Mine.Equal(found[0].Mine) })
		if r.Keep == "both" {
			return nil, e.keepBoth(found, r.As)
		}
		return nil, e.keepMine(found)
	})
}

func (e *Engine) keepMine(found []*conflict) error {
	c, lib := found[0], e.library
	change := e.change(c.Skill, "conflict resolved in favour of this version")
	change.Files, change.Removed = c.Mine, c.Mine == nil
	_, space := lib.get(c.Skill)
	if c.clash {
		space = lib.group
	}
	if c.Mine != nil {
		header, err := skill.ReadHeader(c.Mine, e.cache)
		if err != nil {
			return err
		}
		if header.Private || space == nil {
			space = lib.personal
		}
	}
	if c.Mine != nil || e.theirs(c) != nil {
		if err := e.queue(space, change, c.Folder); err != nil {
			return err
		}
	}
	return e.dismiss(found)
}

func (e *Engine) keepTheirs(found []*conflict) (saved []string, err error) {
	for _, c := range found {
		if c.Mine == nil {
			continue
		}
		dir, err := e.discard(c.Skill, c.Mine)
		if err != nil {
			return nil, err
		}
		saved = append(saved, dir)
		if c.clash {
			change := e.change(c.Skill, "conflict resolved in favour of the group's skill")
			change.Removed = true
			if err := e.queue(e.library.personal, change, ""); err != nil {
				return nil, err
			}
		}
	}
	return saved, e.dismiss(found)
}

func (e *Engine) discardedDir() string { return filepath.Join(e.opts.Home, "discarded") }

// discard saves a version that no log will hold, and returns where.
func (e *Engine) discard(name string, files skill.Tree) (string, error) {
	dir := filepath.Join(e.discardedDir(), fmt.Sprintf("%.60s-%.8s", name, files.Hash().String()))
	return dir, e.export(dir, files)
}

// mayKeepAs returns why my side of a conflict, which is live or a removal, can't be kept under a new name.
func (e *Engine) mayKeepAs(name string, live bool) error {
	switch err := skill.CheckName(name); {
	case err != nil:
		return fmt.Errorf("%q can't be a skill's name: %w", name, err)
	case !live:
		return errors.New("your side is a removal, so there are not two skills to keep")
	case e.library.head(name).Live():
		return fmt.Errorf("the library already has a skill named %s", name)
	}
	return nil
}

func (e *Engine) keepBoth(found []*conflict, name string) error {
	c, lib := found[0], e.library
	if err := e.mayKeepAs(name, c.Mine != nil); err != nil {
		return err
	}
	header, err := skill.ReadHeader(c.Mine, e.cache)
	if err != nil {
		return err
	}
	change := e.change(name, "kept beside "+c.Skill+" to resolve a conflict")
	change.Files = c.Mine
	space := lib.personal
	if c.clash {
		change.From = c.Skill
	} else if head, from := lib.get(c.Skill); from == lib.personal {
		change.Private = &head.Private
	} else if from != nil && c.Shared && !header.Private && !e.opts.HoldNew {
		space = lib.group
	}
	e.choices.passPowers(c.Skill, name)
	if err := e.queue(space, change, ""); err != nil {
		return err
	}
	if err := e.dismiss(found); err != nil {
		return err
	}
	// The directory goes with my side, and with it whatever in there is not synced.
	for _, f := range e.folders {
		holds := c.clash || slices.ContainsFunc(found, func(c *conflict) bool { return c.Folder == f.Path() })
		if en := f.entries.Get(c.Skill); holds && en.shown() && !en.Writing && f.entries.Get(name) == nil {
			if err := e.newBatch(f).relocate(c.Skill, name, lib.head(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// dismiss ends conflicts whose sides have been taken care of. Each side becomes
// its folder's base, so that the library's version replaces it.
func (e *Engine) dismiss(found []*conflict) error {
	for _, c := range found {
		e.conflicts.Delete(c.key())
		if c.Folder == "" {
			continue
		}
		entries, err := e.entriesOf(c.Folder)
		if err != nil {
			return err
		}
		if en := entries.Get(c.Skill); en != nil {
			en.agree(c.Mine)
			entries.Put(c.Skill, en)
		}
	}
	e.lineage, e.mayErase = nil, true // a side may be personal, or needed, no longer
	return e.moved(found[0].Skill)
}
