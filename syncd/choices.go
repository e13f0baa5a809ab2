package syncd

import (
	"path/filepath"
	"time"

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
	// Allowed has, by skill, the hashes of the powers that it may have.
	Allowed map[string][]string `json:"allowed,omitempty"`

	path  string
	dirty bool
}

func loadChoices(home string) (*choices, error) {
	c := &choices{path: filepath.Join(home, "choices.json"), Pins: map[string]bool{}, Allowed: map[string][]string{}}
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
	for _, power := range c.Allowed[name] {
		c.allow(heir, power)
	}
	if u := e.uses.Get(name); u != nil {
		e.uses.Delete(name)
		e.uses.Put(heir, e.uses.Get(heir).plus(*u))
	}
}
