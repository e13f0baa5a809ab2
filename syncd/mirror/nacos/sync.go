package nacos

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
)

const (
	batchSize   = 32 // skills whose imports are committed together
	parallelism = 8
	maxRounds   = 10        // twice the longest run of writes that a skill needs
	deniedFor   = time.Hour // nothing in a listing shows that a permission was granted
)

// problem is an error that concerns one skill, and stands until the skill changes.
type problem struct{ error }

func (p problem) Unwrap() error { return p.error }

// pass is one run of Sync or Erase.
type pass struct {
	*Mirror
	log      mirror.Log
	readOnly bool
	heads    map[string]*group.Head
	listed   map[string]summary
}

func (m *Mirror) begin(ctx context.Context, log mirror.Log, readOnly bool) (p *pass, err error) {
	if err := m.notes.load(ctx); err != nil {
		return nil, err
	}
	p = &pass{Mirror: m, log: log, readOnly: readOnly}
	p.heads, err = log.Heads(ctx)
	return p, err
}

// Sync implements mirror.Mirror. It visits only the skills that changed on either side.
func (m *Mirror) Sync(ctx context.Context, run mirror.Pass) (mirror.Report, error) {
	p, err := m.begin(ctx, run.Log, run.ReadOnly)
	if err != nil {
		return mirror.Report{}, err
	}
	if p.listed, err = m.api.list(ctx); err != nil {
		return mirror.Report{}, err
	}
	// An import under a skill's old name changes it under its new one, which may have had its turn.
	visited := map[string]string{}
	for due := p.due(visited); len(due) > 0 && err == nil; due = p.due(visited) {
		for batch := range slices.Chunk(due, batchSize) {
			if err = p.settle(ctx, batch); err != nil {
				break
			}
			for _, v := range batch {
				visited[v.name] = headID(v.head)
			}
		}
	}
	if !p.readOnly {
		err = cmp.Or(err, m.notes.save(ctx))
	}
	if err != nil {
		return mirror.Report{}, err
	}
	return p.report(), nil
}

func headID(h *group.Head) string {
	if h == nil {
		return ""
	}
	return h.ID
}

// state is all that a visit's outcome depends on.
func (p *pass) state(s summary, h *group.Head) string {
	return s.fingerprint() + " " + p.mode + " " + headID(h)
}

// names returns the skills that are in Nacos or should be, sorted.
func (p *pass) names() []string {
	names := slices.Collect(maps.Keys(p.listed))
	for name, h := range p.heads {
		if _, listed := p.listed[name]; !listed && h.Live() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// due returns the visits to make, but none to a skill that was visited with the head that it has.
func (p *pass) due(visited map[string]string) (visits []*visit) {
	for _, name := range p.names() {
		n, head := p.notes.skills[name], p.heads[name]
		if id, ok := visited[name]; ok && id == headID(head) {
			continue
		}
		if n.Seen != p.state(p.listed[name], head) || !n.Until.IsZero() && time.Now().After(n.Until) {
			visits = append(visits, p.newVisit(name))
		}
	}
	return visits
}

// settle reads, imports and makes one write to each skill, and again for as long as there are writes to make.
func (p *pass) settle(ctx context.Context, visits []*visit) error {
	for round := 1; len(visits) > 0; round++ {
		err := p.absorb(ctx, visits)
		if err == nil {
			err = each(ctx, visits, (*visit).advance)
		}
		if err != nil {
			for _, v := range visits {
				p.keepSent(v)
			}
			return err
		}
		var again []*visit
		for _, v := range visits {
			if v.wrote && v.fault == nil && round == maxRounds {
				v.fault = problem{errors.New("what is written to Nacos is accepted, but does not show")}
			}
			if p.record(v); v.wrote && v.fault == nil {
				again = append(again, v)
			}
		}
		visits = again
	}
	return nil
}

// absorb reads the skills and logs the versions that the log lacks.
func (p *pass) absorb(ctx context.Context, visits []*visit) error {
	if err := each(ctx, visits, (*visit).read); err != nil {
		return err
	}
	var versions []mirror.Version
	var owners []*visit
	for _, v := range visits {
		for _, unseen := range v.unseen {
			versions, owners = append(versions, unseen), append(owners, v)
		}
	}
	if len(versions) == 0 {
		return nil
	}
	invalid, err := p.log.Import(ctx, versions)
	if err != nil {
		return err
	}
	for i, why := range invalid {
		owners[i].refuse(versions[i], why)
	}
	if p.heads, err = p.log.Heads(ctx); err != nil {
		return err
	}
	return each(ctx, visits, (*visit).readLog)
}

// each runs a step for every visit that has not failed. It stops only for an error that concerns all skills.
func each(ctx context.Context, visits []*visit, step func(*visit, context.Context) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(parallelism)
	for _, v := range visits {
		if v.fault != nil {
			continue
		}
		workers.Go(func() error {
			v.fault = step(v, ctx)
			r, ok := errors.AsType[*refusal](v.fault)
			if errors.As(v.fault, new(problem)) || ok && r.status <= http.StatusInternalServerError && r.status != http.StatusTooManyRequests {
				return nil
			}
			return v.fault
		})
	}
	return workers.Wait()
}

// keepSent notes the upload of a visit that was cut short, whose draft might otherwise pass for someone else's.
func (p *pass) keepSent(v *visit) {
	if n := p.notes.skills[v.name]; n.Sent != v.note.Sent {
		n.Sent, n.Seen = v.note.Sent, ""
		p.notes.skills[v.name] = n
	}
}

// record notes how a visit stands.
func (p *pass) record(v *visit) {
	n := v.note
	n.Seen, n.Until, n.Problem = p.state(v.remote.summary, v.head), time.Time{}, n.Flaw
	if v.fault != nil {
		n.Problem = v.fault.Error()
	}
	switch {
	case refused(v.fault, http.StatusUnauthorized, http.StatusForbidden):
		n.Until = time.Now().Add(deniedFor)
	case v.wrote || v.unfinished || refused(v.fault, http.StatusInternalServerError):
		n.Seen = ""
	}
	p.notes.skills[v.name] = n
	if v.remote.Name != "" {
		p.listed[v.name] = v.remote.summary
	}
}

func (p *pass) report() mirror.Report {
	report := mirror.Report{Mark: markOf(p.listed)}
	unfinished := false
	for _, name := range p.names() {
		n := p.notes.skills[name]
		if unfinished = unfinished || n.Seen == ""; n.Problem != "" {
			report.Problems = append(report.Problems, mirror.Problem{Skill: name, Message: n.Problem})
		}
		if len(n.Tainted) > 0 {
			report.Problems = append(report.Problems, mirror.Problem{Skill: name, Message: stillTainted(n.Tainted)})
		}
	}
	if unfinished && !p.readOnly {
		// The end of a review or of a server's fault shows in no listing, so ask for another pass.
		report.Mark += " unfinished"
	}
	return report
}
