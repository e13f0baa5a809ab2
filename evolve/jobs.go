package evolve

import (
	"context"
	"log/slog"

	"skillclaw/evolve/gate"
	"skillclaw/evolve/validation"
)

// Jobs returns the newest validation jobs, and all that are open.
func (s *Space) Jobs(ctx context.Context, decided int) ([]validation.Posted, error) {
	return s.board.All(ctx, decided)
}

// Vote gives a person's result for a job, and ends the job if that settles it. It asks no model and runs no agent.
func (s *Space) Vote(ctx context.Context, r validation.Result, settle bool, log *slog.Logger) (validation.Result, error) {
	j, r, err := s.board.Vote(ctx, r)
	if err != nil || !settle {
		return r, err
	}
	c := &cycle{Space: s, Worker: Worker{Log: log}, report: newReporter(s.Name(), gate.Gate{}, false)}
	if j.Proposal == "" {
		return r, c.adopt(ctx, j)
	}
	records, err := s.ledger.Find(ctx, j.Proposal)
	if len(records) == 1 {
		err = c.proceed(ctx, records[0])
	}
	return r, err
}
