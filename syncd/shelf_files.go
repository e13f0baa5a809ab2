package syncd

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// This file is what a mount has in .skillclaw.

// ask is call on the shelf's engine, once the folder is attached.
func ask[T any](ctx context.Context, s *Shelf, fn func(*batch) (T, error)) (none T, _ error) {
	owner := s.owner.Load()
	if owner == nil {
		return none, ErrStopped
	}
	return call(ctx, owner.Engine, func() (T, error) {
		if !owner.flush() { // so that the files can be read
			return none, owner.flushErr
		}
		return fn(owner.newBatch(owner.folder))
	})
}

// shows reports whether the folder has a skill, listed or not.
func (b *batch) shows(name string) bool {
	head := b.library.head(name)
	if en := b.entries.Get(name); en != nil || !head.Live() {
		return en.shown() && head.Live()
	}
	return b.admits(name) && b.visible(name) != nil
}

// Wiki implements folder.Shelf.
func (s *Shelf) Wiki() map[string]string {
	if s.Pages == nil {
		return nil
	}
	return s.Pages()
}

// Names implements folder.Shelf.
func (s *Shelf) Names(ctx context.Context) ([]string, error) {
	return ask(ctx, s, func(b *batch) ([]string, error) {
		return slices.DeleteFunc(b.library.names(), func(name string) bool { return !b.shows(name) }), nil
	})
}

// History implements folder.Shelf.
func (s *Shelf) History(ctx context.Context, name string) (map[int]folder.Shelved, error) {
	return ask(ctx, s, func(b *batch) (map[int]folder.Shelved, error) {
		if !b.shows(name) {
			return nil, nil
		}
		_, space := b.library.get(name)
		history, err := space.History(name)
		versions := map[int]folder.Shelved{}
		for i, c := range history {
			if c.Files != nil && !space.Purged(c.Files) && b.cached(c.Files) {
				versions[i+1] = folder.Shelved{Files: c.Files, Time: c.Time}
			}
		}
		return versions, err
	})
}

func (e *Engine) cached(files skill.Tree) bool {
	return !slices.ContainsFunc(files, func(f skill.File) bool {
		has, err := e.cache.Has(f.Hash)
		return !has || err != nil
	})
}

// Index implements folder.Shelf.
func (s *Shelf) Index(ctx context.Context) ([]byte, error) {
	type line struct {
		name, dir string
		doc       skill.File
	}
	lines, err := ask(ctx, s, func(b *batch) (lines []line, _ error) {
		for _, name := range b.library.names() {
			if l := (line{name, name, b.visible(name).Get(skill.Entrypoint)}); b.shows(name) && l.doc.Exists() {
				if en := b.entries.Get(name); en != nil {
					l.dir = en.Dir
				}
				lines = append(lines, l)
			}
		}
		return lines, nil
	})
	if err != nil {
		return nil, err
	}
	root := s.owner.Load().folder.Path()
	out := bytes.NewBufferString("# Skills\n\nOne on each line. A path opens whether or not the folder lists it.\n\n")
	for _, l := range lines { // this takes a while, so it is not for the engine's goroutine
		header, _ := skill.ReadHeader(skill.Tree{l.doc}, s) // one that has just been purged has no description
		fmt.Fprintf(out, "- %s (%s/%s/%s): %s\n", l.name, root, l.dir, skill.Entrypoint, strings.Join(strings.Fields(header.Description), " "))
	}
	return out.Bytes(), nil
}

// Status implements folder.Shelf.
func (s *Shelf) Status(ctx context.Context) ([]byte, error) {
	owner := s.owner.Load()
	if owner == nil {
		return nil, ErrStopped
	}
	status, err := owner.Status(ctx)
	if err != nil {
		return nil, err
	}
	here := status.ByFolder[owner.folder.Path()]
	out := fmt.Appendf(nil, "skills: %d\nlisted here: %d\nunlisted here: %d\nunsent: %d\n", status.Skills, here.Listed, here.Unlisted, status.Unsent)
	if status.Group != "" {
		out = fmt.Appendf(out, "group: %s\n", status.Group)
	}
	for _, c := range status.Conflicts {
		out = fmt.Appendf(out, "conflict: %s: %s\n", c.Skill, c.Reason)
	}
	for _, p := range status.Problems {
		out = fmt.Appendf(out, "problem: %s: %s\n", p.Path, p.Message)
	}
	return out, nil
}
