package capture

import (
	"context"

	"skillclaw/syncd"
)

// Status is the state of the queue.
type Status struct {
	Queued     int             `json:"-"` // sessions with turns that no store has, the open ones included
	Open       int             `json:"open"`
	Bytes      int64           `json:"queued_bytes"`
	Limit      int64           `json:"limit_bytes"`
	Unrecorded int             `json:"unrecorded"`
	Cause      string          `json:"unrecorded_cause,omitempty"` // of the last
	Following  bool            `json:"following_transcripts"`
	Read       int             `json:"imported_so_far,omitempty"` // transcripts, while an import runs
	Problems   []syncd.Problem `json:"-"`
}

// Status reports on the queue.
func (r *Recorder) Status(ctx context.Context) (Status, error) {
	return call(ctx, r, func() (Status, error) {
		settings, state := r.settings.Load(), r.queue.state
		out := Status{
			Limit: settings.MaxBytes, Unrecorded: state.Unrecorded, Cause: state.Cause,
			Following: r.follower.running.Load() && settings.Transcripts, Read: int(r.imported.Load()),
		}
		for _, s := range r.queue.records {
			if s.open() {
				out.Open++
			}
			if s.open() || s.unsent() {
				out.Queued, out.Bytes = out.Queued+1, out.Bytes+s.Bytes
			}
		}
		problem := func(path, message string, err error) {
			if err != nil {
				out.Problems = append(out.Problems, syncd.Problem{Path: path, Message: message + err.Error()})
			}
		}
		problem(r.queue.path, "no session is recorded: ", r.unusable)
		problem(r.queue.path, "new sessions are kept in memory only: ", r.flushErr)
		if out.Limit > 0 && out.Bytes >= out.Limit {
			problem(r.queue.path, "no session is recorded until some are uploaded, or capture.max_queue_mb is raised: ", errFull)
		}
		if err := r.uploader.trouble.Load(); err != nil {
			problem(r.queue.path, "", *err)
		}
		if err := r.follower.trouble.Load(); err != nil {
			problem("capture.transcripts", "", *err)
		}
		return out, nil
	})
}
