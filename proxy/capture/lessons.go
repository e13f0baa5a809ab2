package capture

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"skillclaw/proxy/session"
)

// A Summarizer returns what a session teaches, or nil if it is trivial.
type Summarizer func(context.Context, *session.File) (json.RawMessage, error)

// summaryRetry spaces the tries at a summary, each of which may be paid for.
const summaryRetry = 10 * time.Minute

// summary is a try at one, kept until its part is stored.
type summary struct {
	text json.RawMessage
	err  error
	at   time.Time
}

// reduce leaves of a masked file only its summary and the skills that it used. A trivial one is left with no turns.
func (p *pass) reduce(ctx context.Context, file *session.File) error {
	s, tried := p.uploader.summaries[file.UploadID]
	if !tried || s.err != nil && (p.asked || time.Since(s.at) > summaryRetry) {
		s = summary{at: time.Now()}
		if s.text, s.err = p.settings.Summarize(ctx, file); ctx.Err() != nil {
			return ctx.Err()
		}
		p.uploader.summaries[file.UploadID] = s
	}
	if s.err != nil {
		return fmt.Errorf("sessions wait here, since sharing.sessions is lessons and %s has no summary: %w", file.Conversation, s.err)
	}
	var used session.Turn
	for _, t := range file.Turns {
		for _, u := range t.Read {
			if u.Version != 0 {
				used.Read = append(used.Read, session.Use{ID: u.ID, Name: u.Name, Version: u.Version, Tree: u.Tree})
			}
		}
	}
	file.Project, file.Summary, file.Turns = "", s.text, nil
	if s.text != nil {
		file.Turns, file.NumTurns = []session.Turn{used}, 1
	}
	return nil
}
