package nacos

import (
	"context"
	"fmt"
	"slices"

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
	repeat     bool   // the head is offered even though the labelled version holds it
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
	v.note.Tainted = slices.DeleteFunc(slices.Clone(v.note.Tainted), func(number string) bool { return remote.index(number) < 0 })
	v.findSent()
	labelled := remote.find(remote.Labels[v.label])
	if bool(remote.Offline) || labelled.Status != statusOnline {
		v.note.Flaw = ""
		return nil
	}
	e, err := v.edition(ctx, labelled)
	if err != nil {
		return err
	}
	if e.hidden() {
		v.unfinished = true // it may only be slow to appear
		return problem{fmt.Errorf("version %s is online, but GET %s does not find it", e.Number, clientPath)}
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
