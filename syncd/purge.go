package syncd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillclaw/fs/skill"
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

const removedForPurge = "removed, to be purged"

// purging is a purge under way.
type purging struct {
	*Engine
	Purged
	name    string
	numbers []int // none for all
	link    *link
	history []group.Change
	vacated string // the ID of the change that replaced the latest version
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
	if p.library.clashes[p.name] {
		return fmt.Errorf("you and the group each have a skill named %s; tell them apart first with `skillclaw skills resolve %[1]s --keep both --as NEW-NAME`", p.name)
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
	p.history, err = space.History(p.name)
	return err
}

func (p *purging) list() (err error) {
	shown := p.history // before catching up, which may renumber unsent versions
	if p.history, err = p.link.space.History(p.name); err != nil {
		return err
	}
	for _, number := range p.numbers {
		if _, err := versionOf(p.name, p.history, number); err != nil {
			return err
		}
		if number <= len(shown) && shown[number-1].ID != p.history[number-1].ID {
			return fmt.Errorf("nothing was erased, because version %d of %s is another one now; look at `skillclaw skills log %[2]s`, and purge again", number, p.name)
		}
	}
	if p.link.space.Held(p.name) != nil && !p.takes(len(p.history)) {
		return fmt.Errorf("a version of %s is held; `skillclaw status` says how to settle that first", p.name)
	}
	return nil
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
	c := p.change(p.name, removedForPurge)
	if p.Removed = p.FellBack == 0; p.Removed {
		c.Removed = true
	} else {
		c.Files, c.Reason = p.history[p.FellBack-1].Files, fmt.Sprintf("went back to version %d, for a purge", p.FellBack)
	}
	p.vacated = c.ID
	return p.queueScreened(space, c, "", nil)
}

// overtaken refuses to go on if someone has added a version, which may have the leak too.
func (p *purging) overtaken() error {
	history, err := p.link.space.History(p.name)
	if err != nil {
		return err
	}
	known := map[string]bool{p.vacated: true}
	for _, c := range p.history {
		known[c.ID] = true
	}
	i := slices.IndexFunc(history, func(c group.Change) bool { return !known[c.ID] })
	if i < 0 && p.link.space.Follow(p.name) == p.name {
		return nil
	}
	p.conflicts.Delete(conflictKey(p.name, p.vacated))
	return fmt.Errorf("nothing was erased, because someone has just changed %s; look at `skillclaw skills log %[1]s`, and purge again", p.name)
}

func (p *purging) erase() error {
	if err := p.overtaken(); err != nil {
		return err
	}
	hashes, named := map[skill.Hash]bool{}, map[string]bool{}
	for i, c := range p.history {
		named[c.ID] = p.takes(i + 1)
		for _, f := range c.Files {
			if named[c.ID] && f.Size > 0 {
				hashes[f.Hash] = true
			}
		}
	}
	space := p.link.space
	mentions, err := space.Mentions(hashes)
	if err == nil {
		err = p.spare(hashes, named, mentions)
	}
	if err != nil {
		return err
	}
	if p.Files = len(hashes); p.Files == 0 {
		return fmt.Errorf("nothing was erased, because every file is needed elsewhere: %s; purge or change those too", strings.Join(p.Spared, ", "))
	}
	// Each skill that had a file gets a purge, for its own copies in the mirrors.
	names := map[string]bool{p.name: true}
	for _, c := range mentions {
		if group.HasAny(c.Files, hashes) {
			names[space.Follow(c.Skill)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if err := p.queuePurge(space, name, slices.Collect(maps.Keys(hashes))); err != nil {
			return err
		}
	}
	if len(p.numbers) > 0 || space != p.library.group {
		return nil
	}
	return p.eraseOriginal()
}

// eraseOriginal purges the versions that a skill had here before it was pushed.
func (p *purging) eraseOriginal() error {
	lib, done := p.library, map[string]bool{}
	for _, c := range p.history {
		if done[c.Skill] || !lib.isMerged(c.Skill) {
			continue
		}
		done[c.Skill] = true
		history, err := lib.personal.History(c.Skill)
		if err != nil {
			return err
		}
		hashes := map[skill.Hash]bool{}
		for _, version := range history {
			for _, f := range version.Files {
				hashes[f.Hash] = true
			}
		}
		if err := p.purgeOriginal(c.Skill, hashes); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) queuePurge(space *group.Space, name string, hashes []skill.Hash) error {
	c := e.change(name, "purged")
	c.Aside, c.Erases = true, hashes
	return e.queue(space, c, "")
}
