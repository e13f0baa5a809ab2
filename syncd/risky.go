package syncd

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/syncd/group"
)

// A power, such as a hook, makes an agent act unasked. A skill that gains one from someone else stays in
// the library, where edits go on merging, but folders and agents keep what they had until it is accepted.

// risk is why a skill's latest version is held.
type risk struct {
	Powers  []lint.Power `json:"powers"` // those that are not allowed
	Author  string       `json:"author"`
	Earlier skill.Tree   `json:"earlier,omitempty"` // the last version that had none
	Version int          `json:"version,omitempty"` // its number
}

func fingerprint(p lint.Power) string { return skill.Sum([]byte(p.Kind + "\x00" + p.Text)).String() }

// unallowed returns the powers of a version that the user has neither written nor accepted.
func (e *Engine) unallowed(name string, files skill.Tree) ([]lint.Power, error) {
	powers, err := lint.Powers(files, e.cache)
	if errors.Is(err, skill.ErrNoBlob) { // it was purged, so no folder gets it
		return nil, nil
	}
	return slices.DeleteFunc(powers, func(p lint.Power) bool { return e.choices.Allowed.has(name, p) }), err
}

// allow lets a skill have the powers of a version.
func (e *Engine) allow(name string, files skill.Tree) error {
	if !e.opts.HoldRisky || files == nil || e.library.group == nil && e.choices.Held[name] == nil {
		return nil
	}
	powers, err := e.unallowed(name, files)
	for _, p := range powers {
		e.choices.add(e.choices.Allowed, name, fingerprint(p))
	}
	return err
}

// trust is allow without the user's word, so it passes over the powers that have been held.
func (e *Engine) trust(name string, files skill.Tree) error {
	if !e.opts.HoldRisky {
		return nil
	}
	powers, err := e.unallowed(name, files)
	for _, p := range powers {
		if !e.choices.Held.has(name, p) {
			e.choices.add(e.choices.Allowed, name, fingerprint(p))
		}
	}
	return err
}

// trustGroup takes a group's skills as they are when it is first read: joining is the user's consent to those.
func (e *Engine) trustGroup() error {
	c := e.choices
	if c.Group == e.groupID() {
		return nil
	}
	for name, head := range e.library.group.Committed() {
		if head.Live() {
			if err := e.trust(name, head.Files); err != nil {
				return err
			}
		}
	}
	c.Group, c.Joined, c.Greeting, c.dirty = e.groupID(), e.opts.Now(), true, true
	return nil
}

// weigh holds a skill's latest version, or lets it go.
func (e *Engine) weigh(name string) (err error) {
	head, space := e.library.get(name)
	others := space == e.library.group && e.choices.Group == e.groupID() // else only what has been held is held
	if !head.Live() || !e.opts.HoldRisky || !others && e.choices.Held[name] == nil {
		e.risks.Delete(name)
		return nil
	}
	if !others || e.choices.Greeting && head.Source != (group.Source{}) {
		err = e.trust(name, head.Files)
	} else if e.library.isMerged(name) { // it was the user's own before it was the group's
		err = e.trust(name, e.library.personal.Head(name).Files)
	}
	if err != nil {
		return err
	}
	powers, err := e.unallowed(name, head.Files)
	if len(powers) == 0 || err != nil {
		e.risks.Delete(name)
		return err
	}
	for _, p := range powers {
		e.choices.add(e.choices.Held, name, fingerprint(p))
	}
	r, was := &risk{Powers: powers, Author: head.Author}, e.risks.Get(name)
	if was != nil && slices.EqualFunc(was.Powers, powers, func(a, b lint.Power) bool { return a.Text == b.Text }) {
		r.Author, r.Earlier, r.Version = was.Author, was.Earlier, was.Version
	} else {
		e.notify(Event{Kind: "held", Skill: name, Author: r.Author, Reason: r.message(name)})
	}
	history, err := space.History(name)
	for i, c := range slices.Backward(history) {
		if c.Files == nil || c.Aside || space.Purged(c.Files) || !e.cached(c.Files) {
			continue
		}
		if powers, err := e.unallowed(name, c.Files); len(powers) == 0 && err == nil {
			r.Earlier, r.Version = c.Files, i+1
			break
		}
	}
	e.risks.Put(name, r)
	return err
}

// weighEach is for skills that have changed in the library, whether or not the folders are told yet.
func (e *Engine) weighEach(names []string) error {
	for _, name := range names {
		e.bequeath(name)
	}
	for _, name := range names {
		if err := e.weigh(name); err != nil {
			return err
		}
	}
	return nil
}

// mayStay reports whether a folder keeps what it has of a held skill: not if that is purged, or is another skill of its name.
func (b *batch) mayStay(c *candidate, space *group.Space) (bool, error) {
	history, err := space.History(c.name)
	if err != nil || space.Purged(c.tree) {
		return false, err
	}
	if slices.ContainsFunc(history, func(v group.Change) bool { return v.Files.Equal(c.tree) }) {
		return true, nil
	}
	// The log has an edit of a held skill only as merged into a held version, so a purge of one of those is meant for it.
	held := history[min(b.risks.Get(c.name).Version, len(history)):]
	purged := slices.ContainsFunc(held, func(v group.Change) bool { return space.Purged(v.Files) })
	return !purged && (!c.entry.Personal || space == b.library.personal), nil
}

// visible returns the files of a skill that agents may have, or nil.
func (e *Engine) visible(name string) skill.Tree {
	head, space := e.library.get(name)
	switch r := e.risks.Get(name); {
	case !head.Live() || r != nil && space.Purged(r.Earlier):
		return nil
	case r != nil:
		return r.Earlier
	}
	return head.Files
}

// visibleVersion is the number of those files.
func (e *Engine) visibleVersion(name string) int {
	if r := e.risks.Get(name); r != nil {
		return r.Version
	}
	return e.library.head(name).Version
}

func (r *risk) message(name string) string {
	p, more := r.Powers[0], ""
	if len(r.Powers) > 1 {
		more = fmt.Sprintf(", and %d more", len(r.Powers)-1)
	}
	return fmt.Sprintf("line %d: held because %s added %s (%.120q)%s; read `skillclaw skills show %s`, then run `skillclaw skills accept %[6]s`",
		p.Line, r.Author, p.Kind, p.Text, more, name)
}

func (e *Engine) riskProblems() (problems []Problem) {
	for _, name := range e.risks.Keys() {
		r := e.risks.Get(name)
		problems = append(problems, Problem{path.Join(name, r.Powers[0].File), r.message(name)})
	}
	return problems
}
