package route

import (
	"os"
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

	doc *settings.Document // while the edit is drafted
}

// A change is one key's value before and after. Nil is no value.
type change struct {
	Key      settings.Key
	Was, Now *value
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
		e.Changes = append(e.Changes, change{key[:i], valueAt(e.doc, key[:i]), &value{settings.Empty(key[i])}})
	}
	e.Changes = append(e.Changes, change{key, was, now})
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

// undo can be repeated, and is harmless if the edit was never written.
func (e *edit) undo() error {
	// An agent may have saved a file over the link, which leaves our keys in two.
	for _, path := range slices.Compact([]string{e.Path, e.Target}) {
		s := source{path, e.Format}
		now, err := s.read()
		if err != nil {
			return err
		}
		if !now.Exists {
			continue
		}
		next, err := e.undone(s, now)
		if err != nil {
			return err
		}
		if err := s.replace(now, next); err != nil {
			return err
		}
	}
	for _, dir := range e.Dirs {
		_ = os.Remove(dir) // one that has been put to use stays
	}
	return nil
}

func (e *edit) undone(s source, now content) (content, error) {
	next := e.Before
	if now.Text != e.After.Text {
		doc, err := s.parse(now)
		if err != nil {
			return now, err
		}
		for _, c := range slices.Backward(e.Changes) {
			if c.holds(doc) {
				if err := c.Was.store(doc, c.Key); err != nil {
					return now, err
				}
			}
		}
		next = content{true, doc.Text(), e.Before.Mode}
	}
	// An edited file may have gained a credential since we made it private.
	if next.Exists && (now.Mode != e.After.Mode || next.Text != e.Before.Text || !e.Before.Exists) {
		next.Mode = now.Mode
	}
	return next, nil
}

// holds reports whether the key is as we left it.
func (c change) holds(doc *settings.Document) bool {
	if c.Now == nil && len(doc.Reach(c.Key)) < len(c.Key) {
		return false // its parent was removed or replaced
	}
	return c.Now.equal(valueAt(doc, c.Key))
}
