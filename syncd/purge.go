package syncd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
	"skillclaw/syncd/group"
)

// Purged is what a purge did.
type Purged struct {
	Space    string
	Files    int      // erased
	Removed  bool     // no version was left
	FellBack int      // the version that became the latest, if the latest was purged
	Spared   []string // files that stay, each with the skill that needs it
	Also     []int    // other versions that hold a credential of the purged ones
}

// purging is a purge under way.
type purging struct {
	*Engine
	Purged
	name    string
	numbers []int // none for all
	link    *link
	history []group.Change
}

func (p *purging) takes(number int) bool {
	return len(p.numbers) == 0 || slices.Contains(p.numbers, number)
}

// Purge erases the files of some versions of a skill, or of all, from the store,
// its mirrors and every member's cache. Files that a latest version has are spared.
func (e *Engine) Purge(ctx context.Context, name string, numbers []int) (Purged, error) {
	p := &purging{Engine: e, name: name, numbers: numbers}
	steps := []func() error{
		func() error { return e.act(ctx, name, p.choose) },
		func() error { return e.catchUp(ctx, p.link) },
		func() error { return e.do(ctx, p.list) },
		func() error { return p.survey(ctx) },
		func() error { return e.do(ctx, p.vacate) },
		func() error { return e.catchUp(ctx, p.link) }, // the log must have a clean latest version first
		func() error { return e.do(ctx, p.erase) },
		func() error { return e.Exchange(ctx) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return p.Purged, err
		}
	}
	return p.Purged, nil
}

// choose finds the space to purge. That is the group's for a skill which was made private too late.
func (p *purging) choose() error {
	head, space, err := p.find(p.name)
	if err != nil {
		return err
	}
	if lib := p.library; space == lib.personal && lib.group.Head(p.name) != nil && head.Live() {
		private, err := lib.isPrivate(head)
		shared, historyErr := lib.group.History(p.name)
		if err := errors.Join(err, historyErr); err != nil {
			return err
		}
		if private && slices.ContainsFunc(shared, func(c group.Change) bool { return c.Author == p.opts.Author }) {
			if space = lib.group; len(p.numbers) > 0 {
				return fmt.Errorf("%s is private now, and the group numbers its versions differently; name none to purge the group's copy and keep yours", p.name)
			}
		}
	}
	p.link, p.Space = p.linkOf(space), p.library.spaceName(space)
	return nil
}

func (p *purging) list() (err error) {
	if p.history, err = p.link.space.History(p.name); err != nil {
		return err
	}
	for _, number := range p.numbers {
		if _, err := versionOf(p.name, p.history, number); err != nil {
			return err
		}
	}
	if p.link.space.Held(p.name) != nil && !p.takes(len(p.history)) {
		return fmt.Errorf("a version of %s is held; `skillclaw status` says how to settle that first", p.name)
	}
	return nil
}

// survey finds the last version that is left whole, and those that are left with a purged credential.
func (p *purging) survey(ctx context.Context) error {
	if len(p.numbers) == 0 {
		return nil
	}
	var credentials [][]byte
	for _, number := range p.numbers {
		if _, err := p.read(ctx, number, func(data []byte) {
			for _, found := range secret.Find(data) {
				credentials = append(credentials, data[found.Start:found.End])
			}
		}); err != nil {
			return err
		}
	}
	for number := len(p.history); number > 0 && (p.FellBack == 0 || len(credentials) > 0); number-- {
		if p.takes(number) {
			continue
		}
		leaks := false
		whole, err := p.read(ctx, number, func(data []byte) {
			leaks = leaks || slices.ContainsFunc(credentials, func(c []byte) bool { return bytes.Contains(data, c) })
		})
		if err != nil {
			return err
		}
		if leaks {
			p.Also = slices.Insert(p.Also, 0, number)
		}
		if c := p.history[number-1]; p.FellBack == 0 && whole && c.Files != nil && !c.Aside {
			p.FellBack = number
		}
	}
	return nil
}

// read calls fn with those of a version's files that still exist, and reports whether all do.
func (p *purging) read(ctx context.Context, number int, fn func([]byte)) (whole bool, err error) {
	files := p.history[number-1].Files
	if err := p.link.log.Recall(ctx, p.history, files); err != nil && !errors.Is(err, skill.ErrNoBlob) {
		return false, err
	}
	whole = true
	for _, f := range files {
		data, err := p.link.log.Contents.Blob(f.Hash)
		if err != nil && !errors.Is(err, skill.ErrNoBlob) {
			return false, err
		}
		whole = whole && err == nil
		fn(data)
	}
	return whole, nil
}

// vacate replaces the latest version if it is to be purged.
func (p *purging) vacate() error {
	space := p.link.space
	space.DropHeld(p.name)
	head, purged := space.Head(p.name), false
	for i, c := range p.history {
		purged = purged || head.Live() && p.takes(i+1) && (c.ID == head.ID || len(p.numbers) == 0)
	}
	if !purged {
		p.FellBack = 0
		return p.moved(p.name)
	}
	c := p.change(p.name, "removed, to be purged")
	if p.Removed = p.FellBack == 0; p.Removed {
		c.Removed = true
	} else {
		c.Files, c.Reason = p.history[p.FellBack-1].Files, fmt.Sprintf("went back to version %d, for a purge", p.FellBack)
	}
	return p.queueScreened(space, c, "", nil)
}

func (p *purging) erase() error {
	hashes, paths := map[skill.Hash]bool{}, map[skill.Hash]string{}
	for i, c := range p.history {
		for _, f := range c.Files {
			if p.takes(i+1) && f.Size > 0 {
				hashes[f.Hash], paths[f.Hash] = true, f.Path
			}
		}
	}
	for hash, keeper := range p.link.space.Keepers(p.name, hashes) {
		delete(hashes, hash)
		p.Spared = append(p.Spared, fmt.Sprintf("%s (in %s)", paths[hash], keeper))
	}
	slices.Sort(p.Spared)
	if p.Files = len(hashes); p.Files == 0 {
		return fmt.Errorf("nothing was erased, because latest versions have every file: %s; take the leak out of them first", strings.Join(p.Spared, ", "))
	}
	return p.queuePurge(p.link.space, p.name, slices.Collect(maps.Keys(hashes)))
}

func (e *Engine) queuePurge(space *group.Space, name string, hashes []skill.Hash) error {
	c := e.change(name, "purged")
	c.Aside, c.Erases = true, hashes
	return e.queue(space, c, "")
}
