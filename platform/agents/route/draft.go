package route

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"skillclaw/platform/agents/settings"
)

// A draft is changes to an agent's settings, in memory. It keeps the first
// error, so that what each agent needs reads as a plain list.
type draft struct {
	Proxy
	dir   string // the agent's
	edits []*edit
	err   error
}

// A file is a settings file in a draft. One that can't be read seems empty.
type file struct {
	*settings.Document
	draft *draft
	edit  *edit
}

// open takes a path that is absolute or in the agent's directory.
func (d *draft) open(path string, format settings.Format) file {
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.dir, path)
	}
	if i := slices.IndexFunc(d.edits, func(e *edit) bool { return e.Path == path }); i >= 0 {
		return file{d.edits[i].doc, d, d.edits[i]}
	}
	e, err := newEdit(source{path, format})
	if err != nil {
		d.fail(err)
		e = &edit{source: source{path, format}, doc: new(settings.Document)}
	}
	d.edits = append(d.edits, e)
	return file{e.doc, d, e}
}

func (d *draft) fail(err error) { d.err = cmp.Or(d.err, err) }

func (d *draft) refuse(format string, args ...any) { d.fail(fmt.Errorf(format, args...)) }

// needUpstream refuses to send an agent's own login to another server than the one at base.
func (d *draft) needUpstream(base, upstream, key string) {
	if !sameURL(base, upstream) {
		d.refuse("its login is for %s, but the proxy would send it to %s; run `skillclaw config proxy.upstreams.%s %[1]s`, or %[4]s",
			shown(base), shown(upstream), key, addProvider)
	}
}

const addProvider = "give SkillClaw a model with `skillclaw setup`"

// changed returns the edits that change something, ready to be written.
func (d *draft) changed() (edits []*edit) {
	for _, e := range d.edits {
		if len(e.Changes) > 0 {
			e.finish(d.Proxy)
			edits = append(edits, e)
		}
	}
	return edits
}

func (f file) path() string { return f.edit.Path }

func (f file) has(key ...string) bool {
	_, ok := f.Get(key...)
	return ok
}

func (f file) set(key settings.Key, v any) { f.change(key, &value{v}) }

func (f file) remove(key settings.Key) { f.change(key, nil) }

func (f file) change(key settings.Key, v *value) {
	if f.draft.err == nil {
		f.draft.fail(f.edit.change(key, v))
	}
}

func key(names ...string) settings.Key { return names }
