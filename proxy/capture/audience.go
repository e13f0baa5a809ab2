package capture

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"skillclaw/proxy/session"
	"skillclaw/proxy/transcript"
)

// waitingFamilies returns the sessions that have work for a store, each with all its relatives, subagents first.
func (r *Recorder) waitingFamilies() (families [][]*record) {
	byRoot := map[string][]*record{}
	for _, s := range r.queue.records {
		root := r.root(s)
		byRoot[root] = append(byRoot[root], s)
	}
	for family := range maps.Values(byRoot) {
		if slices.ContainsFunc(family, func(s *record) bool { return s.unsent() || s.lingers() }) {
			slices.SortFunc(family, func(a, b *record) int { return b.Started.Compare(a.Started) })
			families = append(families, family)
		}
	}
	slices.SortFunc(families, func(a, b []*record) int { return cmp.Compare(a[0].seq, b[0].seq) })
	return families
}

// deepest bounds a chain of subagents, which clients could make a circle.
const deepest = 32

// root returns the id of the session that a subagent's work is for.
func (r *Recorder) root(s *record) string {
	for range deepest {
		parent := r.index.byID[s.Parent]
		if parent == nil {
			break
		}
		s = parent
	}
	return cmp.Or(s.Parent, s.ID)
}

// mayShare settles whether the group may read a session. A no is for good.
func (p *pass) mayShare(ctx context.Context, s, v *record) (shared bool, err error) {
	if v.Group == "" {
		return false, nil
	}
	shared = v.Group == p.settings.Group.ID && p.settings.Share && !p.excludes(v.Project)
	if shared {
		if err := p.down[v.Group]; err != nil {
			return false, err
		}
		if shared, err = p.clears(ctx, s, v); err != nil {
			return false, err
		}
	}
	return shared, p.do(ctx, func() error {
		if s.Resumed = false; !shared {
			s.Group, s.Doubts = "", nil
		}
		p.queue.save(s)
		return nil
	})
}

// clears looks for what makes a session personal and could not be seen when it was recorded.
func (p *pass) clears(ctx context.Context, s, v *record) (bool, error) {
	if p.mask == nil {
		names, texts, err := p.opts.Library().Personal(ctx)
		if err != nil {
			return false, fmt.Errorf("the library can't tell which skills are personal: %w", err)
		}
		p.mask = session.NewMask(names, texts)
	}
	for _, u := range v.Doubts {
		if personal, err := p.identify(ctx, &u, v.Project, time.Now()); personal || err != nil {
			return false, err
		}
	}
	first := slices.IndexFunc(append(v.Parts, &part{}), func(p *part) bool { return !p.Sent })
	turns, err := call(ctx, p.Recorder, func() ([]session.Turn, error) { return p.queue.turns(s, v.startOf(first), len(s.marks)) })
	if err != nil || len(turns) == 0 {
		return true, err
	}
	if v.Resumed {
		if began := transcript.Began(transcript.Sources(), v.Agent, v.ID, turns[0].Prompt); !began.IsZero() && !p.settings.shares(began) {
			return false, nil
		}
	}
	return !slices.ContainsFunc(turns, func(t session.Turn) bool { return p.mask.Opens(&t) }), nil
}
