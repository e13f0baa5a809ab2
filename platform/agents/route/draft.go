package route

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillclaw/platform/agents/settings"
)

// A draft is changes to an agent's settings, in memory. It keeps the first
// error, so that what each agent needs reads as a plain list.
type draft struct {
	Proxy
	place
	edits   []*edit
	gateway *gateway
	notes   []string
	backup  *settings.Document // of the main file, from before it pointed at a proxy
	err     error
}

func newDraft(at place, p Proxy) *draft { return &draft{Proxy: p, place: at} }

func (d *draft) main() file { return d.open(d.Main.Path, d.Main.Format) }

// beside opens a file in the main one's directory.
func (d *draft) beside(name string, format settings.Format) file {
	return d.open(filepath.Join(filepath.Dir(d.Main.Path), name), format)
}

func (d *draft) open(path string, format settings.Format) file {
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

// peek reads a file that we never write and that is not ours to judge. One that can't be read seems empty.
func peek(path string, format settings.Format) *settings.Document {
	if doc, err := (source{path, format}).load(); err == nil {
		return doc
	}
	return new(settings.Document)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (d *draft) fail(err error) { d.err = cmp.Or(d.err, err) }

func (d *draft) refuse(format string, args ...any) { d.fail(fmt.Errorf(format, args...)) }

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// noteVariables notes each variable that is set, and so wins over the agent's settings.
func (d *draft) noteVariables(variables ...string) {
	for _, variable := range variables {
		if os.Getenv(variable) != "" {
			d.note("%s is set, and wins over %s; unset it", variable, d.Main.Path)
		}
	}
}

// noteOwnModels notes each entry of a table that has, at field, a model which is not the proxy's.
func (d *draft) noteOwnModels(f file, table, field settings.Key) {
	for _, entry := range slices.Sorted(maps.Keys(f.Table(table...))) {
		at := slices.Concat(table, key(entry), field)
		if model := f.String(at...); model != "" && d.Model != "" && !d.isModel(model) {
			d.note("%s in %s names another model; remove it if that work should be recorded", at, f.path())
		}
	}
}

const addProvider = "give SkillClaw a model with `skillclaw setup`"

// needUpstream refuses to send an agent's own login to another server than the one at base.
func (d *draft) needUpstream(base, upstream, vendor string) {
	if !sameURL(base, upstream) && !d.isAt(base) {
		d.refuse("its login is for %s, but the proxy would send it to %s; run `skillclaw config proxy.upstreams.%s %[1]s`, or %[4]s",
			shown(base), shown(upstream), vendor, addProvider)
	}
}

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
