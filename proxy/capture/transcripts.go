package capture

import (
	"cmp"
	"context"
	"slices"
	"time"

	"skillclaw/proxy/session"
	"skillclaw/proxy/transcript"
)

// reading is a transcript, folded.
type reading struct {
	transcript.Transcript
	turns []session.Turn
}

// read returns nil for a transcript that has no turn, or is never to be recorded.
func (r *Recorder) read(entry transcript.Entry) (*reading, error) {
	t, err := entry.Read()
	if err != nil || t.ID == "" || r.excludes(t.Project) {
		return nil, err
	}
	turns := session.Fold(t.Messages)
	if turns = turns[:len(turns)-1]; len(turns) == 0 {
		return nil, nil
	}
	at := entry.Modified
	for i := range slices.Backward(turns) { // a row may lack its time, or have a wild one
		if turns[i].Time.Unix() > 0 && turns[i].Time.Year() <= entry.Modified.Year()+1 {
			at = turns[i].Time
		}
		turns[i].Time = at
	}
	t.Messages = nil
	return &reading{t, turns}, nil
}

// started is when the session's first message was written.
func (t *reading) started() time.Time {
	if first := t.Began; first.Unix() > 0 && first.Before(t.turns[0].Time) {
		return first
	}
	return t.turns[0].Time
}

// takeAtOnce is how many turns of a transcript the proxy's work waits for.
const takeAtOnce = 50

// take records the turns of a transcript that are new, and returns the session.
// A session that began before since is personal.
func (r *Recorder) take(ctx context.Context, t *reading, since time.Time) (s *record, err error) {
	err = r.do(ctx, func() error {
		if err := r.makeRoom(); err != nil {
			return err
		}
		s = r.recordOf(t, since)
		return nil
	})
	for from := 0; from < len(t.turns) && err == nil; from += takeAtOnce {
		err = r.do(ctx, func() error {
			if s.Forgotten {
				return nil
			}
			places := align(s.marks, t.turns) // again each time, as the proxy may have added to it
			r.takeBack(s, t.ID, places)
			for i := from; i < min(from+takeAtOnce, len(t.turns)); i++ {
				turn := &t.turns[i]
				if places[i] >= 0 {
					if err := r.mergeTurn(s, places[i], turn, nil); err != nil {
						return err
					}
					continue
				}
				r.addTurn(s, turn, nil)
				if i == len(t.turns)-1 && len(turn.Calls) == 0 {
					s.Tentative = tentative{len(s.marks) - 1, t.ID}
				}
			}
			return nil
		})
	}
	return s, err
}

// recordOf returns the session that a transcript is of, which may be new.
func (r *Recorder) recordOf(t *reading, since time.Time) *record {
	s := r.index.byID[t.ID]
	if s == nil {
		if s = r.index.twin(t.turns); s != nil {
			s.Aliases, r.index.byID[t.ID] = append(s.Aliases, t.ID), s
		}
	}
	if s == nil {
		s = &record{ID: t.ID, Agent: t.Agent, Parent: t.Parent, Started: t.started()}
		if r.admit(s); s.Started.Before(since) {
			s.Group = ""
		}
	}
	if s.Forgotten {
		return s
	}
	if r.index.byID[t.Parent] != s { // Hermes continues a compacted session as its child
		s.Parent = cmp.Or(s.Parent, t.Parent)
	}
	s.Agent, s.Project = cmp.Or(s.Agent, t.Agent), cmp.Or(t.Project, s.Project)
	if t.started().Before(s.Started) {
		if s.Started = t.started(); !r.settings.Load().shares(s.Started) {
			s.Group = ""
		}
	}
	if !s.named() && len(s.Tips) == 0 { // in case it is resumed through the proxy
		r.index.noteReply(s, s.Response, tipsOf(session.Hash(t.turns[0].Prompt), &t.turns[len(t.turns)-1]))
	}
	s.seenBy(fromTranscript)
	r.queue.save(s)
	return s
}

// align returns the place of each turn among a session's, or -1. Where the model said the same twice, they pair off in order.
func align(marks []session.Key, turns []session.Turn) []int {
	byKey := make(map[session.Key][]int, len(marks))
	for n, key := range marks {
		byKey[key] = append(byKey[key], n)
	}
	places := make([]int, len(turns))
	for i, t := range turns {
		if places[i] = -1; len(byKey[t.Key]) > 0 {
			places[i], byKey[t.Key] = byKey[t.Key][0], byKey[t.Key][1:]
		}
	}
	return places
}

// takeBack drops a turn that was read when its transcript had only the start of it.
func (r *Recorder) takeBack(s *record, transcript string, places []int) {
	if n := s.Tentative.Turn; s.Tentative.Transcript == transcript && n >= s.closed() && !slices.Contains(places, n) {
		if _, size, err := r.queue.turn(s, n); err == nil {
			r.queue.putTurn(s, n, nil, size)
			r.queue.mark(s, n, 0)
		}
		s.Tentative = tentative{}
	}
}
