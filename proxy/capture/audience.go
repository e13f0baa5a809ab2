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
	"skillclaw/syncd"
)

// waitingFamilies returns the sessions that have work for a store, each with all its relatives, subagents first.
// They are copied together, so that no part is judged without a subagent that began before it was closed.
func (r *Recorder) waitingFamilies() (families [][]view) {
	byRoot := map[string][]*record{}
	for _, s := range r.queue.records {
		root := r.root(s)
		byRoot[root] = append(byRoot[root], s)
	}
	for records := range maps.Values(byRoot) {
		if !slices.ContainsFunc(records, func(s *record) bool { return s.unsent() || s.lingers() }) {
			continue
		}
		var family []view
		for _, s := range records {
			v := s.view()
			v.Resumed = s.Resumed || s.Parent != "" && r.index.byID[s.Parent] == nil // it is as old as that parent
			family = append(family, v)
		}
		slices.SortFunc(family, func(a, b view) int { return b.Started.Compare(a.Started) })
		families = append(families, family)
	}
	slices.SortFunc(families, func(a, b []view) int { return cmp.Compare(a[0].seq, b[0].seq) })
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

// audience settles where a family goes. Once that is the personal space, it is so for good.
func (p *pass) audience(ctx context.Context, family []view) (_ Place, err error) {
	shared := !slices.ContainsFunc(family, func(v view) bool {
		return v.Group == "" || v.Group != p.settings.Group.ID || !p.settings.Share || p.excludes(v.Project)
	})
	for i := 0; shared && i < len(family); i++ {
		if shared, err = p.clears(ctx, family[i]); err != nil {
			return Place{}, err
		}
	}
	err = p.do(ctx, func() error {
		for _, v := range family {
			if s := v.live; s.Resumed || !shared && s.Group != "" {
				if s.Resumed = false; !shared {
					s.Group, s.Doubts = "", nil
				}
				p.queue.save(s)
			}
		}
		return nil
	})
	if shared {
		return p.settings.Group, err
	}
	return p.settings.Personal, err
}

// clears looks for what makes a session personal and could not be seen when it was recorded.
func (p *pass) clears(ctx context.Context, v view) (bool, error) {
	if err := p.down[v.Group]; err != nil {
		return false, err
	}
	if p.mask == nil {
		names, texts, err := p.opts.Library().Personal(ctx)
		if err != nil {
			return false, fmt.Errorf("the library can't tell which skills are personal: %w", err)
		}
		p.mask = session.NewMask(names, texts)
	}
	first := slices.IndexFunc(append(v.Parts, &part{}), func(p *part) bool { return !p.Sent })
	turns, err := call(ctx, p.Recorder, func() ([]session.Turn, error) { return p.queue.turns(v.live, v.startOf(first), len(v.live.marks)) })
	if err != nil {
		return false, err
	}
	uses := map[session.Use]bool{}
	for _, u := range v.Doubts {
		uses[u] = true
	}
	for _, t := range turns {
		for _, u := range slices.Concat(t.Read, t.Modified) {
			uses[u] = true
		}
	}
	for u := range uses {
		if withheld, err := p.withheld(ctx, u, v.Project); withheld || err != nil {
			return false, err
		}
	}
	if v.Resumed && len(turns) > 0 && (p.predates(v.Agent, v.ID, turns[0].Prompt) || v.Parent != "" && p.predates(v.Agent, v.Parent, "")) {
		return false, nil
	}
	return !slices.ContainsFunc(turns, func(t session.Turn) bool { return p.mask.Opens(&t) }), nil
}

// predates reports whether an agent's transcripts show that a session began before the group was joined.
func (p *pass) predates(agent, id, opening string) bool {
	began := transcript.Began(transcript.Sources(), agent, id, opening)
	return !began.IsZero() && !p.settings.shares(began)
}

// withheld reports whether a skill is personal by now, or was purged from the version that a session used on.
// That covers the version that the session made.
func (p *pass) withheld(ctx context.Context, u session.Use, project string) (bool, error) {
	used := u.Version
	u.Version = 0
	if personal, err := p.identify(ctx, &u, project, time.Now()); personal || err != nil || u.Version == 0 {
		return personal, err
	}
	if _, known := p.purged[u.Name]; !known {
		log, err := p.opts.Library().Log(ctx, u.Name)
		if err != nil {
			return false, err
		}
		p.purged[u.Name] = -1
		if i := slices.IndexFunc(log, func(v syncd.Version) bool { return v.Purged }); i >= 0 {
			p.purged[u.Name] = log[i].Version
		}
	}
	return p.purged[u.Name] >= used, nil
}
