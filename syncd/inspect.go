package syncd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// Detail is one skill, as a person who must decide on it wants to see it.
type Detail struct {
	Card
	Versions []Entry // newest first
	Hold     string  // why a version is held
	Pending  string  // a diff: from what the group has, or from what the folders get, to the latest
}

// Entry is a Version, with what it is made of.
type Entry struct {
	Version
	Name   string // that the skill had then
	Files  skill.Tree
	Engine string // that wrote it, if no person did
}

// Inspect returns a skill, retired or not, or the one that has its name now.
func (e *Engine) Inspect(ctx context.Context, name string) (Detail, error) {
	return call(ctx, e, func() (d Detail, _ error) {
		name = e.library.follow(name)
		head, space, err := e.find(name)
		if err != nil {
			return d, err
		}
		d.Card = e.card(name, e.conflicted())
		history, err := space.History(name)
		if err = cmp.Or(err, e.describe(&d.Card)); err != nil {
			return d, err
		}
		var earlier skill.Tree
		for i, c := range slices.Backward(history) {
			entry := Entry{Version: describeVersion(space, i+1, c), Name: c.Skill, Files: c.Files}
			if c.Evolved != nil {
				entry.Engine = c.Evolved.Engine
			}
			if d.Versions = append(d.Versions, entry); earlier == nil && c.Seq != 0 && !c.Aside {
				earlier = c.Files
			}
		}
		if r := e.risks.Get(name); r != nil {
			d.Hold, earlier = r.message(name), r.Earlier
		} else if p := space.Held(name); p != nil {
			d.Hold = p.Hold.File + ": " + holdMessage(p)
		} else if d.Standing != Unsent {
			return d, nil
		}
		var diff strings.Builder
		_ = merge.Unified(&diff, e.cache, "before", "now", earlier, head.Files) // the older files may not be at hand
		d.Pending = diff.String()
		return d, nil
	})
}

// File returns one of a version's, or of the latest for 0.
func (e *Engine) File(ctx context.Context, name string, number int, path string) ([]byte, error) {
	if err := e.recall(ctx, name, number); err != nil {
		return nil, err
	}
	return call(ctx, e, func() ([]byte, error) {
		files, err := e.version(name, number)
		if f := files.Get(path); err == nil && f.Exists() {
			return e.cache.Blob(f.Hash)
		}
		return nil, cmp.Or(err, fmt.Errorf("that version of %s has no file %s", name, path))
	})
}

// Sides is a Conflict with a diff from their side to mine.
type Sides struct {
	Conflict
	Diff  string
	Mark  string // for Resolution.Seen
	Clash bool   // mine is a personal skill, so to keep it is to share it
}

// ConflictQuery chooses the first few conflicts.
type ConflictQuery struct {
	Skill    string // optional
	Personal bool   // those in which the group has no part
	Limit    int
}

// Conflicts returns those that can be resolved now.
func (e *Engine) Conflicts(ctx context.Context, q ConflictQuery) ([]Sides, error) {
	return call(ctx, e, func() (all []Sides, _ error) {
		for _, c := range e.openConflicts() {
			_, space := e.library.get(c.Skill)
			if len(all) == q.Limit || q.Skill != "" && c.Skill != q.Skill || q.Personal && (c.clash || c.Imported || space != e.library.personal) ||
				!slices.ContainsFunc(e.conflictsOf(c.Skill, ""), func(due *conflict) bool { return due.key() == c.key() }) {
				continue
			}
			var diff strings.Builder
			if err := e.diffConflict(&diff, c); err != nil {
				return nil, err
			}
			all = append(all, Sides{Conflict{c.Skill, c.Folder, c.Reason}, diff.String(), e.mark(c), c.clash})
		}
		return all, nil
	})
}
