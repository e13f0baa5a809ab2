package capture

import (
	"context"

	"skillclaw/proxy/session"
)

// A Scorer rates a turn, given the last prompt up to it and the one that follows it at once, if any.
type Scorer func(ctx context.Context, asked string, t *session.Turn, next string) (float64, error)

// Score rates the turns of closed sessions that have no score yet, and keeps each score as it comes.
func (r *Recorder) Score(ctx context.Context, score Scorer) error {
	due, err := call(ctx, r, func() (due []*record, _ error) {
		for _, s := range r.queue.records {
			if max(s.Scored, s.Dropped) < s.closed() {
				due = append(due, s)
			}
		}
		return due, nil
	})
	for i := 0; i < len(due) && err == nil; i++ {
		err = r.scoreSession(ctx, due[i], score)
	}
	return err
}

func (r *Recorder) scoreSession(ctx context.Context, s *record, score Scorer) error {
	var turns []*session.Turn // nil where one was taken back
	var first int
	var skills []string
	err := r.do(ctx, func() error {
		first = max(s.Scored, s.Dropped)
		for n := range s.closed() {
			t, _, err := r.queue.turn(s, n)
			if err != nil {
				return err
			}
			if turns = append(turns, t); t != nil {
				skills = append(skills, t.Skills()...)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if private, err := r.opts.Library().Spaces()[0].Withholds(ctx, skills); private || err != nil {
		return err
	}
	asked := ""
	for n, t := range turns {
		if t != nil && t.Prompt != "" {
			asked = t.Prompt
		}
		if err != nil || n < first {
			continue
		}
		var value float64
		if t != nil {
			next := ""
			if n+1 < len(turns) && turns[n+1] != nil {
				next = turns[n+1].Prompt
			}
			value, err = score(ctx, asked, t, next)
		}
		if err == nil {
			err = r.do(ctx, func() error { return r.queue.putScore(s, n, value) })
		}
	}
	return err
}

// putScore gives turn n its score, unless it has gone meanwhile.
func (q *queue) putScore(s *record, n int, score float64) error {
	t, size, err := q.turn(s, n)
	if t == nil || err != nil {
		s.Scored = n + 1
		return err
	}
	open := s.openBytes // this turn is closed
	t.Score = &score
	q.putTurn(s, n, t, size)
	s.Scored, s.openBytes = n+1, open
	return nil
}
