package route

import (
	"slices"
	"strings"

	"skillclaw/platform/agents/settings"
)

// An edit is what we did to one file, and all that undoing it takes.
type edit struct {
	source
	Target        string   // where Path led, if it is a link
	Dirs          []string // made for it
	Before, After content
	Changes       []change
	Whole         bool // the file means nothing without our keys, so it goes back whole even if its agent rewrote it

	doc *settings.Document // while the edit is drafted
}

// A change is one key's value before and after. Nil is no value.
type change struct {
	Key      settings.Key
	Was, Now *value
	Parent   bool // made to hold the next change
	Foreseen bool `json:",omitempty"` // not made by us, but the agent may make it
}

// A value tells null from none.
type value struct{ Is any }

func valueAt(doc *settings.Document, key settings.Key) *value {
	if v, ok := doc.Get(key...); ok {
		return &value{v}
	}
	return nil
}

func (v *value) equal(other *value) bool {
	if v == nil || other == nil {
		return v == other
	}
	return settings.Equal(v.Is, other.Is)
}

func (v *value) store(doc *settings.Document, key settings.Key) error {
	if v == nil {
		return doc.Delete(key)
	}
	return doc.Set(key, v.Is)
}

func newEdit(s source) (e *edit, err error) {
	e = &edit{source: s, Dirs: s.missingDirs()}
	if e.Target, err = s.target(); err != nil {
		return nil, err
	}
	if e.Before, err = s.read(); err != nil {
		return nil, err
	}
	e.doc, err = s.parse(e.Before)
	return e, err
}

// change notes each parent that it makes as a change to an empty one. Undone
// last, that holds only if nobody has put a key of their own there.
func (e *edit) change(key settings.Key, now *value) error {
	was := valueAt(e.doc, key)
	if was.equal(now) {
		return nil
	}
	for i := len(e.doc.Reach(key)); i < len(key); i++ {
		e.Changes = append(e.Changes, change{Key: key[:i], Was: valueAt(e.doc, key[:i]), Now: &value{settings.Empty(key[i])}, Parent: true})
	}
	e.Changes = append(e.Changes, change{Key: key, Was: was, Now: now})
	return now.store(e.doc, key)
}

// finish works out the file's new content.
func (e *edit) finish(p Proxy) {
	e.After = content{true, e.doc.Text(), e.Before.Mode}
	if !e.Before.Exists {
		e.After.Mode = 0o600
	}
	gained := slices.ContainsFunc(e.Changes, func(c change) bool { return c.Now != nil && mentions(c.Now.Is, p.Key) })
	if p.guarded() && gained {
		e.After.Mode &^= 0o077
	}
}

func mentions(v any, text string) bool {
	switch v := v.(type) {
	case string:
		return strings.Contains(v, text)
	case []any:
		return slices.ContainsFunc(v, func(child any) bool { return mentions(child, text) })
	case settings.Table:
		for _, child := range v {
			if mentions(child, text) {
				return true
			}
		}
	}
	return false
}
