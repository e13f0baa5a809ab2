package validation

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/evolve/gate"
	"skillclaw/evolve/prompt"
	"skillclaw/platform/durable"
)

// MostCases is how many tasks a change is replayed on.
const MostCases = 3

// Validator replays a group's jobs for one member.
type Validator struct {
	Board
	User        string
	QuotaFile   string
	PerDay      int
	Concurrency int
}

// quota counts a day's jobs, failed ones included, since they cost as much.
type quota struct {
	Day  string   `json:"day"`
	Jobs []string `json:"jobs"`
}

func (v Validator) today() (q quota) {
	_ = durable.Load(v.QuotaFile, &q) // a damaged count starts again
	if day := time.Now().Format(time.DateOnly); q.Day != day {
		return quota{Day: day}
	}
	return q
}

// Spent reports whether the day's quota is reached.
func (v Validator) Spent() bool { return len(v.today().Jobs) >= v.PerDay }

// Standing is where a member stands.
type Standing struct {
	Open    int `json:"open_jobs"`
	Waiting int `json:"open_jobs_for_me"`
	Today   int `json:"jobs_completed_today"`
	PerDay  int `json:"max_jobs_per_day"`

	IDs []string `json:"jobs"` // of those that wait

	jobs []Job
}

// Standing finds the jobs that this member could replay and has not.
func (v Validator) Standing(ctx context.Context) (Standing, error) {
	open, err := v.Open(ctx)
	s := Standing{Open: len(open), Today: len(v.today().Jobs), PerDay: v.PerDay, IDs: []string{}}
	for _, j := range open {
		if done, err := v.read(ctx, v.resultKey(j.ID, v.User), new(Result)); err != nil {
			return s, err
		} else if !done && len(j.Cases) > 0 {
			s.jobs, s.IDs = append(s.jobs, j), append(s.IDs, j.ID)
		}
	}
	if s.Waiting = len(s.jobs); err != nil {
		err = fmt.Errorf("the group's store can't be reached: %w", err)
	}
	return s, err
}

// Run replays as many jobs as may run at once, within the day's quota unless it is forced.
func (v Validator) Run(ctx context.Context, model prompt.Model, forced bool) ([]Result, error) {
	s, err := v.Standing(ctx)
	if err != nil {
		return nil, err
	}
	q, chosen := v.today(), []Job{}
	for _, j := range s.jobs {
		if len(chosen) < max(v.Concurrency, 1) && (forced || len(q.Jobs) < v.PerDay && !slices.Contains(q.Jobs, j.ID)) {
			q.Jobs, chosen = append(q.Jobs, j.ID), append(chosen, j)
		}
	}
	results := []Result{}
	if len(chosen) == 0 {
		return results, nil
	}
	if err := durable.Save(v.QuotaFile, q); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var tasks errgroup.Group
	for _, j := range chosen {
		tasks.Go(func() error {
			r, err := v.replay(ctx, model, j)
			if err != nil {
				return fmt.Errorf("job %s: %w", j.ID, err)
			}
			mu.Lock()
			defer mu.Unlock()
			results = append(results, r)
			return nil
		})
	}
	err = tasks.Wait()
	return results, err
}

func (v Validator) replay(ctx context.Context, model prompt.Model, j Job) (Result, error) {
	var cases []gate.Case
	for _, c := range j.Cases[:min(len(j.Cases), MostCases)] {
		cases = append(cases, gate.Case{Session: c.Session, Task: c.Instruction, Notes: c.Reference})
	}
	c, err := gate.Compare(ctx, model, j.Current.version(), j.Candidate.version(), cases)
	if err != nil {
		return Result{}, err
	}
	r := Result{
		Job: j.ID, User: v.User, Created: stamp(time.Now()), Mode: "replay", Decision: "reject", Score: c.Score(), Threshold: j.MeanScore,
		Reason: c.String(), Replay: &Summary{len(cases), 1 - c.Score(), c.Score()},
	}
	if c.Won() && r.Score >= j.MeanScore {
		r.Decision, r.Accepted = "accept", true
	}
	_, err = v.Store.Put(ctx, v.resultKey(j.ID, v.User), encode(r))
	return r, err
}
