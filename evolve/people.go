package evolve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillclaw/evolve/ledger"
	"skillclaw/evolve/proposal"
	"skillclaw/evolve/validation"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// Shown is a proposal as people see it.
type Shown struct {
	ID       string           `json:"id"`
	Space    string           `json:"space"`
	Time     time.Time        `json:"time"`
	Skill    string           `json:"skill"`
	Action   proposal.Action  `json:"action"`
	Reason   string           `json:"reason"`
	Merged   []string         `json:"merged,omitempty"`
	Sessions []string         `json:"sessions,omitempty"`
	Checks   []proposal.Check `json:"checks,omitempty"`
	Diff     string           `json:"diff,omitempty"`
	proposal.Verdict
}

func (s *Space) show(p *proposal.Proposal) Shown {
	return Shown{
		ID: p.ID, Space: s.Name(), Time: p.Time, Skill: p.Skill, Action: p.Action, Reason: p.Reason,
		Merged: p.Retires(), Sessions: p.Sessions, Checks: p.Checks, Verdict: p.Verdict,
	}
}

// Overview is the state of a space's evolution.
type Overview struct {
	Space    string           `json:"space"`
	Waiting  int              `json:"waiting_sessions"`
	Oldest   time.Time        `json:"oldest_session,omitzero"`
	Open     []Shown          `json:"open"`
	Recent   []Shown          `json:"recent"`
	Failing  int              `json:"failing"`
	Failures []ledger.Failure `json:"failures"` // the latest of those
	Alerts   []ledger.Alert   `json:"alerts"`
}

// Overview reads the store. It lists up to so many recent proposals.
func (s *Space) Overview(ctx context.Context, recent int) (Overview, error) {
	const mostFailures, mostAlerts = 5, 20
	o := Overview{Space: s.Name(), Open: []Shown{}, Recent: []Shown{}}
	inbox, err := s.ledger.Inbox(ctx)
	if err != nil {
		return o, fmt.Errorf("%s can't be reached: %w", s.library.Label, err)
	}
	if o.Waiting = len(inbox); o.Waiting > 0 {
		o.Oldest = inbox[0].Modified
	}
	var errs [4]error
	var open, last []*ledger.Record
	open, errs[0] = s.ledger.Open(ctx)
	last, errs[1] = s.ledger.Recent(ctx, recent)
	o.Failures, o.Failing, errs[2] = s.ledger.Failures(ctx, mostFailures)
	o.Alerts, errs[3] = s.ledger.Alerts(ctx, mostAlerts)
	for _, r := range open {
		if r.Status.Open() && r.Changes() {
			o.Open = append(o.Open, s.show(r.Proposal))
		}
	}
	for _, r := range slices.Backward(last) {
		if !r.Status.Open() {
			o.Recent = append(o.Recent, s.show(r.Proposal))
		}
	}
	o.Alerts = slices.DeleteFunc(o.Alerts, func(a ledger.Alert) bool {
		now, err := s.library.Skill(ctx, a.Skill)
		return err != nil || now.Version > a.Version
	})
	return o, errors.Join(errs[:]...)
}

// Review returns, with their diffs, the proposals that a person can decide: all for "", or those of a skill. Otherwise id is the start of one's ID.
func (s *Space) Review(ctx context.Context, id string) (shown []Shown, err error) {
	records, err := s.ledger.Open(ctx)
	records = slices.DeleteFunc(records, func(r *ledger.Record) bool { return !awaits(r) || id != "" && r.Skill != id })
	if len(records) == 0 && id != "" && err == nil {
		records, err = s.ledger.Find(ctx, id)
	}
	if err != nil {
		return nil, fmt.Errorf("%s can't be reached: %w", s.library.Label, err)
	}
	for _, r := range records {
		one := s.show(r.Proposal)
		if err = s.ledger.Fetch(ctx, r); err == nil {
			one.Diff, err = r.Diff()
		}
		if errors.Is(err, skill.ErrNoBlob) {
			one.Diff, err = "Its files were purged, or have expired.\n", nil
		} else if err != nil {
			return nil, err
		}
		shown = append(shown, one)
	}
	return shown, err
}

func awaits(r *ledger.Record) bool {
	return r.Status == proposal.Held || r.Status == proposal.Validating
}

// Decide gives a person's verdict on the proposal of an ID that Review has given, and carries it out.
func (s *Space) Decide(ctx context.Context, id string, v proposal.Verdict) (Shown, error) {
	records, err := s.ledger.Find(ctx, id)
	if len(records) == 0 {
		return Shown{}, errors.Join(err, fmt.Errorf("proposal %s has gone", id))
	}
	r := records[0]
	switch {
	case awaits(r):
		err = s.settle(ctx, r, v)
	case r.Status == proposal.Accepted && v.Status == proposal.Accepted: // the store failed the first time
		err = s.advance(ctx, r, validation.Thresholds{})
	default:
		err = ledger.ErrOvertaken
	}
	if errors.Is(err, ledger.ErrOvertaken) {
		err = fmt.Errorf("proposal %s is %s already", r.ID, r.Status)
	} else if err == nil && r.Status == proposal.Outdated {
		err = fmt.Errorf("proposal %s was not published: %s", r.ID, r.Why)
	}
	return s.show(r.Proposal), err
}

func (s *Space) settle(ctx context.Context, r *ledger.Record, v proposal.Verdict) error {
	if err := s.ledger.Decide(ctx, r, v); err != nil {
		return err
	}
	return s.advance(ctx, r, validation.Thresholds{})
}

// Split undoes the last merge into a skill, or that of a skill into another, and returns the skills that are back.
func (s *Space) Split(ctx context.Context, name, by string) ([]string, error) {
	if err := s.library.CatchUp(ctx); err != nil {
		return nil, err
	}
	kept, err := s.library.Skill(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	history, err := s.library.History(ctx, kept.Name)
	for _, change := range slices.Backward(history) {
		if change.Evolved == nil || len(change.Evolved.Merged) == 0 || name != kept.Name && !slices.Contains(change.Evolved.Merged, name) {
			continue
		}
		if other, err := s.library.Skill(ctx, change.Evolved.Merged[0]); err != nil || other.Name != kept.Name {
			continue // it has been split off, or restored
		}
		err := s.undo(ctx, kept.Name, history, change, "split again by "+by)
		if errors.Is(err, syncd.ErrOutdated) {
			err = fmt.Errorf("%s keeps what it took in, since %w; `skillclaw skills list` shows which skills are back", kept.Name, err)
		}
		return change.Evolved.Merged, err
	}
	return nil, errors.Join(err, fmt.Errorf("%s has no merge to undo; `skillclaw skills restore` brings back a copy that was folded", name))
}
