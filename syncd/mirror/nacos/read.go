package nacos

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
)

// visit is the work on one skill in a pass.
type visit struct {
	*pass
	name string
	note note

	// As of the last read.
	head    *group.Head
	history []group.Change
	remote  detail
	bundles map[string]*bundle // by number
	unseen  []mirror.Version

	sent       string // the content that this visit uploaded
	stumbled   bool   // a write was refused, perhaps for losing a race
	wrote      bool   // since the last read
	unfinished bool   // the next pass must come back
	fault      error
}

func (p *pass) newVisit(name string) *visit {
	return &visit{pass: p, name: name, note: p.notes.skills[name], head: p.heads[name], remote: detail{summary: p.listed[name]}}
}

func (v *visit) readLog(ctx context.Context) (err error) {
	v.head, v.history = v.heads[v.name], nil
	if v.head == nil {
		return nil
	}
	// A renamed skill has taken its history along.
	v.history, err = v.log.History(ctx, group.Follow(v.name, func(name string) *group.Head { return v.heads[name] }))
	return err
}

// read looks at the skill on both sides, and finds the versions to import.
func (v *visit) read(ctx context.Context) error {
	v.bundles, v.unseen, v.wrote = map[string]*bundle{}, nil, false
	if err := skill.CheckName(v.name); err != nil {
		return problem{err}
	}
	if err := v.readLog(ctx); err != nil {
		return err
	}
	remote, err := v.api.detail(ctx, v.name)
	if err != nil {
		return err
	}
	v.remote = remote
	labelled := remote.find(remote.Labels[v.label])
	if !remote.Enabled || labelled.Status != statusOnline {
		v.note.Flaw = ""
		return nil
	}
	e, err := v.edition(ctx, labelled)
	if err != nil {
		return err
	}
	if e != v.note.Labelled {
		v.note.Flaw = ""
	}
	if e.Invalid != "" {
		v.note.Flaw = fmt.Sprintf("version %s in Nacos was not imported: %s", e.Number, e.Invalid)
	}
	if e != v.note.Labelled || e.Invalid == "" && !v.logged(e) {
		if v.unseen, err = v.backlog(ctx, labelled); err != nil {
			return err
		}
	}
	v.note.Labelled = e
	for _, c := range remote.Versions {
		if c.Status == statusOnline {
			v.note.Passed = c.Number
		}
	}
	return nil
}

// edition tells what a version holds, from the notes if it can.
func (v *visit) edition(ctx context.Context, of version) (edition, error) {
	e := edition{Number: of.Number, Created: of.Created, Stage: of.stage()}
	for _, noted := range []edition{v.note.Labelled, v.note.Newest} {
		if noted.Number == e.Number && noted.Created == e.Created && noted.Stage == e.Stage && of.Status != statusDraft {
			return noted, nil
		}
	}
	b, err := v.bundle(ctx, of.Number)
	if errors.As(err, new(problem)) {
		e.Invalid = err.Error()
		return e, nil
	}
	if err != nil {
		return edition{}, err
	}
	if e.Content = contentOf(b.tree); e.Content == b.stamp.content {
		e.Asked, e.Change, e.Base = b.stamp.number, b.stamp.change, b.stamp.base
	}
	return e, nil
}

// bundle downloads a version, once for each read.
func (v *visit) bundle(ctx context.Context, number string) (*bundle, error) {
	if b := v.bundles[number]; b != nil {
		return b, nil
	}
	archive, err := v.api.download(ctx, v.name, number)
	if errors.Is(err, skill.ErrTooLarge) {
		return nil, problem{skill.ErrTooLarge}
	}
	if err != nil {
		return nil, err
	}
	b, err := openBundle(v.name, archive)
	if err != nil {
		return nil, problem{err}
	}
	v.bundles[number] = b
	return b, nil
}

func (v *visit) logged(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return holds(c, e) })
}

// imported reports whether this very version was imported, and not just one like it.
func (v *visit) imported(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool {
		from, ok := originOf(c.Source)
		return ok && from.number == e.Number && from.content == e.Content
	})
}

// uploaded reports whether the edition is, or is a copy of, an upload from this log.
func (v *visit) uploaded(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return changeOf(c.ID) == e.Change })
}

// backlog returns the versions to import, oldest first: all since the last that
// was seen here, because other clients publish over each other, and from any of
// them. A label other than latest is moved by hand, and picks just one version.
func (v *visit) backlog(ctx context.Context, labelled version) (unseen []mirror.Version, err error) {
	passed, last := v.remote.index(v.note.Passed), v.remote.index(labelled.Number)
	first := min(passed+1, last)
	if v.label != latest || v.head == nil {
		first = last
	}
	anchored := passed >= 0
	var size int64
	for _, c := range slices.Backward(v.remote.Versions[first : last+1]) {
		if c.Status != statusOnline {
			continue
		}
		if size > skill.MaxSize {
			v.note.Flaw = fmt.Sprintf("too much was published at once, so version %s and earlier ones were not imported", c.Number)
			break
		}
		e, err := v.edition(ctx, c)
		if err != nil {
			return nil, err
		}
		if e.merged() && v.uploaded(e) || v.imported(e) {
			anchored = true
			break
		}
		// A version that the log knows is news only as a deliberate return to it.
		if e.Invalid == "" && (!v.logged(e) || e.merged() && e.Base != noBase) {
			b, err := v.bundle(ctx, c.Number)
			if err != nil {
				return nil, err
			}
			unseen, size = append(unseen, v.toImport(c, b, passed >= 0)), size+b.tree.Size()
		}
		delete(v.bundles, c.Number)
	}
	if !anchored {
		unseen = unseen[:min(len(unseen), 1)] // the rest is from before this log met the skill
	}
	slices.Reverse(unseen)
	for len(unseen) > 0 && v.head != nil && strings.HasPrefix(unseen[0].ID, contentOf(v.head.Files)) {
		unseen = unseen[1:] // another member made the same change
	}
	return unseen, nil
}

func (v *visit) toImport(of version, b *bundle, acquainted bool) mirror.Version {
	var head skill.Tree
	if v.head != nil {
		head = v.head.Files
	}
	files, lost := b.mend(head, v.log)
	from := origin{content: contentOf(b.tree), number: of.Number}
	if len(lost) > 0 {
		v.note.Flaw = fmt.Sprintf("Nacos damaged %s in version %s, which was imported without it", strings.Join(lost, ", "), of.Number)
	} else {
		from.mended = !maps.EqualFunc(files, b.files, bytes.Equal)
	}
	return mirror.Version{
		Skill:  v.name,
		ID:     from.id(),
		Files:  files,
		Author: cmp.Or(strings.Trim(of.Author, "-"), mirrorName), // a server without logins says "-"
		Time:   time.UnixMilli(of.Created),
		Reason: strings.TrimSuffix("version "+of.Number+" in Nacos: "+of.Message, ": "),
		Sequel: acquainted && b.stamp != stamp{},
		Origin: b.madeFrom(of.Number),
	}
}

// refuse notes that the log would not take a version.
func (v *visit) refuse(version mirror.Version, why error) {
	if e := &v.note.Labelled; strings.HasPrefix(version.ID, e.Content) && e.Invalid == "" {
		e.Invalid = why.Error()
		v.note.Flaw = fmt.Sprintf("version %s in Nacos was not imported: %s", e.Number, e.Invalid)
	}
}
