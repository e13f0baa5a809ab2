package capture

import (
	"context"
	"errors"
	"slices"
	"time"
)

// expire deletes old sessions, here and in the stores, unless that was done within a period. One that no store has yet stays.
func (r *Recorder) expire(ctx context.Context, period time.Duration) {
	due := false
	err := r.do(ctx, func() error {
		if due = time.Since(r.sweptAt).Abs() >= period; !due {
			return nil
		}
		r.sweptAt = time.Now()
		changed := false
		for _, s := range r.queue.records {
			if time.Since(s.Touched) <= keepFor || s.open() || s.unsent() || s.Forgotten || s.Expired || s.asking > 0 {
				continue
			}
			// Its agent may keep it for longer, so its keys stay, or an import would store it again.
			if changed = true; s.named() || slices.Contains(s.Sources, fromTranscript) {
				s.Expired, s.Title, s.Skills = true, "", nil
				r.queue.dropTurns(s)
			} else {
				r.queue.remove(s)
			}
		}
		if !changed {
			return nil
		}
		r.index = newIndex(r.queue.records)
		return r.queue.erase()
	})
	if settings := r.settings.Load(); due {
		if err = errors.Join(err, settings.Personal.sweep(ctx)); settings.Group.Store != nil {
			err = errors.Join(err, settings.Group.sweep(ctx))
		}
		if err != nil && ctx.Err() == nil {
			r.opts.Log.Warn("old sessions have not expired", "error", err)
		}
	}
}
