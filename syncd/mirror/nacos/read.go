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

const (
	maxBacklog = 20 // unseen versions of one skill that are held in memory

	// mendedSuffix ends the ID of an import that has more than Nacos does, and so is worth uploading.
	mendedSuffix = "+"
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
	name := v.name // a renamed skill has taken its history along
	for hops := 0; hops < len(v.heads) && v.heads[name] != nil && v.heads[name].MovedTo != ""; hops++ {
		name = v.heads[name].MovedTo
	}
	v.history, err = v.log.History(ctx, name)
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
	e := edition{Number: of.Number, Created: of.Created, Draft: of.Status == statusDraft}
	for _, noted := range []edition{v.note.Labelled, v.note.Newest} {
		if noted.Number == e.Number && noted.Created == e.Created && !noted.Draft && !e.Draft {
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
	e.Content = contentOf(b.tree)
	e.Merged = b.stamp == stamp{e.Number, e.Content}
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

// holds reports whether a change is, or was imported from, the edition.
func holds(c group.Change, e edition) bool {
	imported := c.Source.Mirror == mirrorName && strings.TrimSuffix(c.Source.ID, mendedSuffix) == e.Content
	return imported || contentOf(c.Files) == e.Content
}

func (v *visit) logged(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return holds(c, e) })
}

// backlog returns the versions to import, oldest first. Other clients publish
// over each other, so it goes back from the labelled one to the last that was
// seen here or that follows the rest. Any label but latest picks versions one by one.
func (v *visit) backlog(ctx context.Context, labelled version) ([]mirror.Version, error) {
	candidates := []version{labelled}
	seen := v.remote.index(v.note.Passed)
	if v.label == latest && v.head != nil {
		for i := v.remote.index(labelled.Number) - 1; i > seen && len(candidates) < maxBacklog; i-- {
			if v.remote.Versions[i].Status == statusOnline {
				candidates = append(candidates, v.remote.Versions[i])
			}
		}
	}
	var unseen []mirror.Version
	anchored := seen >= 0
	for _, c := range candidates {
		e, err := v.edition(ctx, c)
		if err != nil {
			return nil, err
		}
		if e.Invalid == "" && !v.logged(e) {
			b, err := v.bundle(ctx, c.Number)
			if err != nil {
				return nil, err
			}
			unseen = append(unseen, v.toImport(c, b, seen >= 0))
		}
		if e.Merged || seen < 0 && v.logged(e) {
			anchored = true
			break
		}
	}
	if !anchored {
		unseen = unseen[:min(len(unseen), 1)] // the rest is from before this log met the skill
	}
	slices.Reverse(unseen)
	return unseen, nil
}

func (v *visit) toImport(of version, b *bundle, acquainted bool) mirror.Version {
	var head skill.Tree
	if v.head != nil {
		head = v.head.Files
	}
	files, lost := b.mend(head, v.log)
	id := contentOf(b.tree)
	if len(lost) > 0 {
		v.note.Flaw = fmt.Sprintf("Nacos damaged %s in version %s, which was imported without it", strings.Join(lost, ", "), of.Number)
	} else if !maps.EqualFunc(files, b.files, bytes.Equal) {
		id += mendedSuffix
	}
	return mirror.Version{
		Skill:  v.name,
		ID:     id,
		Files:  files,
		Author: cmp.Or(strings.Trim(of.Author, "-"), mirrorName), // a server without logins says "-"
		Time:   time.UnixMilli(of.Created),
		Reason: strings.TrimSuffix("version "+of.Number+" in Nacos: "+of.Message, ": "),
		Sequel: acquainted && b.stamp != stamp{},
	}
}

// refuse notes that the log would not take a version.
func (v *visit) refuse(version mirror.Version, why error) {
	if e := &v.note.Labelled; strings.HasPrefix(version.ID, e.Content) && e.Invalid == "" {
		e.Invalid = why.Error()
		v.note.Flaw = fmt.Sprintf("version %s in Nacos was not imported: %s", e.Number, e.Invalid)
	}
}
