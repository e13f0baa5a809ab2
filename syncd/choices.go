package syncd

import (
	"path/filepath"
	"slices"
	"time"

	"skillclaw/fs/skill/lint"
	"skillclaw/platform/durable"
)

// choices are the user's decisions about skills. No log has them, so they are kept outside the database, which may be rebuilt.
type choices struct {
	Pins map[string]bool `json:"pins,omitempty"`

	// Group is the one whose skills were taken as they were, when it was Joined.
	Group  string    `json:"group,omitempty"`
	Joined time.Time `json:"joined,omitzero"`
	// Greeting is set from then until the group's mirrors have been looked at.
	Greeting bool `json:"greeting,omitempty"`
	// Allowed has the powers that each skill may have.
	Allowed powerSets `json:"allowed,omitempty"`
	// Held has those that it has been held for. Unless they are allowed, they hold it in the personal space too.
	Held powerSets `json:"held,omitempty"`

	path  string
	dirty bool
}

// powerSets has the fingerprints of some powers, by skill.
type powerSets map[string][]string

func (s powerSets) has(name string, p lint.Power) bool {
	return slices.Contains(s[name], fingerprint(p))
}

func (c *choices) add(to powerSets, name, power string) {
	if !slices.Contains(to[name], power) {
		to[name], c.dirty = append(to[name], power), true
	}
}

// passPowers has what was decided about a skill's powers hold for one that is made from it.
func (c *choices) passPowers(from, to string) {
	for _, sets := range []powerSets{c.Allowed, c.Held} {
		for _, power := range sets[from] {
			c.add(sets, to, power)
		}
	}
}

func loadChoices(home string) (*choices, error) {
	c := &choices{path: filepath.Join(home, "choices.json"), Pins: map[string]bool{}, Allowed: powerSets{}, Held: powerSets{}}
	return c, durable.Load(c.path, c)
}

func (c *choices) save() error {
	if !c.dirty {
		return nil
	}
	err := durable.Save(c.path, c)
	c.dirty = err != nil
	return err
}

// bequeath passes what is known of a skill that was renamed or folded to the one that took its place.
func (e *Engine) bequeath(name string) {
	heir := e.library.successor(name)
	if heir == "" {
		return
	}
	c := e.choices
	if c.Pins[name] {
		delete(c.Pins, name)
		c.Pins[heir], c.dirty = true, true
	}
	c.passPowers(name, heir)
	if u := e.uses.Get(name); u != nil {
		e.uses.Delete(name)
		e.uses.Put(heir, e.uses.Get(heir).plus(*u))
	}
}
