package validation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillclaw/fs/skill"
)

// Posted is a job, and how it stands. The decision has no status while it is open.
type Posted struct {
	Job      Job
	Decision Decision
}

// All returns the open jobs and the last few that were decided, newest first.
func (b Board) All(ctx context.Context, decided int) (all []Posted, _ error) {
	open, err := b.Open(ctx)
	for _, j := range open {
		d, countErr := b.Count(ctx, j.ID)
		if countErr != nil {
			return nil, countErr
		}
		all = append(all, Posted{j, d})
	}
	if err != nil {
		return nil, err
	}
	decisions, err := b.Store.List(ctx, b.decisions())
	for _, o := range decisions[max(len(decisions)-decided, 0):] {
		var p Posted
		id, posted := strings.TrimSuffix(o.Key[len(b.decisions()):], ".json"), false
		ok, err := b.read(ctx, o.Key, &p.Decision)
		if ok {
			p.Job, posted, err = b.Job(ctx, id)
		}
		if err != nil {
			return nil, err
		} else if p.Job.ID = id; posted {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b Posted) int { return strings.Compare(b.Job.ID, a.Job.ID) })
	return all, err
}

// Vote completes and stores the result of a person who has read a job, in place of any earlier one of theirs.
func (b Board) Vote(ctx context.Context, r Result) (j Job, _ Result, err error) {
	var posted, decided bool
	if skill.CheckName(r.Job) == nil {
		j, posted, err = b.Job(ctx, r.Job)
	}
	if posted {
		decided, err = b.Decided(ctx, r.Job)
	}
	if err != nil {
		return j, r, err
	} else if !posted || decided {
		return j, r, fmt.Errorf("there is no open validation job %q", r.Job)
	}
	j.ID, r.Created, r.Mode, r.Threshold = r.Job, stamp(time.Now()), "manual", j.MeanScore
	r.Decision = map[bool]string{true: "accept", false: "reject"}[r.Accepted]
	_, err = b.Store.Put(ctx, b.resultKey(r.Job, r.User), encode(r))
	return j, r, err
}
