package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillclaw/proxy/session"
)

// Summary is one session in a list.
type Summary struct {
	ID       string    `json:"id"`
	Parent   string    `json:"parent,omitempty"`
	Agent    string    `json:"agent"`
	Project  string    `json:"project"`
	Title    string    `json:"title"`
	Started  time.Time `json:"started"`
	Turns    int       `json:"turns"`
	Skills   []string  `json:"skills"`
	Failures int       `json:"failures"`
	Sources  []string  `json:"sources"`
	Space    string    `json:"space"` // personal or group
	State    string    `json:"state"` // open, queued or stored
	Local    bool      `json:"local"` // this machine still has some of its turns
}

// List returns the sessions, newest first.
func (r *Recorder) List(ctx context.Context) ([]Summary, error) {
	_ = r.catchUp(ctx) // Status reports a transcript that can't be read
	return call(ctx, r, func() ([]Summary, error) {
		personal := map[string]bool{}
		for _, s := range r.queue.records {
			personal[r.root(s)] = personal[r.root(s)] || s.Group == ""
		}
		list := []Summary{}
		for _, s := range r.queue.records {
			if !s.Forgotten && !s.Expired {
				list = append(list, r.summary(s, personal[r.root(s)]))
			}
		}
		slices.SortFunc(list, func(a, b Summary) int { return cmp.Or(b.Started.Compare(a.Started), strings.Compare(a.ID, b.ID)) })
		return list, r.unusable
	})
}

func (r *Recorder) summary(s *record, personal bool) Summary {
	out := Summary{
		ID: fileName(s.ID), Parent: r.parentName(s), Agent: s.Agent, Project: s.Project, Title: s.Title, Started: s.Started,
		Skills: append([]string{}, s.Skills...), Failures: s.Failures, Sources: slices.Clone(s.Sources), Space: "group", State: "stored",
		Local: s.Dropped < len(s.marks),
	}
	for _, key := range s.marks {
		if key != 0 {
			out.Turns++
		}
	}
	if personal {
		out.Space = "personal"
	}
	if s.open() {
		out.State = "open"
	} else if s.unsent() {
		out.State = "queued"
	}
	return out
}

func (r *Recorder) parentName(s *record) string {
	if parent := r.index.byID[s.Parent]; parent != nil {
		return fileName(parent.ID)
	} else if s.Parent != "" {
		return fileName(s.Parent)
	}
	return ""
}

// named returns the session that has an id, or a file of that name, or the only id that starts so.
func (r *Recorder) named(id string) (*record, error) {
	if s := r.index.byID[id]; s != nil {
		return s, nil
	}
	var found []*record
	for _, s := range r.queue.records {
		stored := slices.ContainsFunc(s.Parts, func(p *part) bool { return len(p.Copies) > 0 && p.Copies[len(p.Copies)-1].Name == id })
		if stored || fileName(s.ID) == id {
			return s, nil
		}
		if id != "" && !s.Forgotten && !s.Expired && strings.HasPrefix(fileName(s.ID), id) {
			found = append(found, s)
		}
	}
	switch len(found) {
	case 0:
		return nil, cmp.Or(r.unusable, fmt.Errorf("there is no session %q; `skillclaw sessions list` shows those of this machine", id))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%d sessions start with %q; give more of the id", len(found), id)
}

// Show returns all of a session that this machine has.
func (r *Recorder) Show(ctx context.Context, id string) (session.File, error) {
	var end int
	s, err := call(ctx, r, func() (*record, error) {
		s, err := r.named(id)
		switch {
		case err != nil:
			return nil, err
		case s.Forgotten:
			return nil, fmt.Errorf("session %s was forgotten", id)
		case s.Expired:
			return nil, fmt.Errorf("session %s has expired", id)
		case s.Dropped == len(s.marks):
			return nil, fmt.Errorf("only the store has session %s, since the queue needed the room; capture.max_queue_mb sets its size", id)
		}
		end = len(s.marks)
		return s, nil
	})
	if err != nil {
		return session.File{}, err
	}
	return r.file(ctx, s, 0, end)
}

// file returns some of a session's turns, in the stored format.
func (r *Recorder) file(ctx context.Context, s *record, from, to int) (session.File, error) {
	file, err := call(ctx, r, func() (file session.File, err error) {
		name := fileName(s.ID)
		file = session.File{
			ID: name, Conversation: name, Parent: r.parentName(s), User: r.settings.Load().User,
			Agent: s.Agent, Project: s.Project, Started: s.Started,
		}
		file.Turns, err = r.queue.turns(s, from, to)
		return file, err
	})
	for _, t := range file.Turns {
		for _, uses := range [][]session.Use{t.Read, t.Modified} {
			for i := range uses {
				if uses[i].Version == 0 && err == nil { // the library was busy, or has taken the skill in since
					_, err = r.identify(ctx, &uses[i], file.Project, t.Time)
				}
			}
		}
	}
	file.Finish()
	return file, err
}

// Flush closes the open sessions, and returns when the queue is uploaded.
func (r *Recorder) Flush(ctx context.Context) error {
	if err := cmp.Or(r.catchUp(ctx), r.send(ctx, true)); err != nil {
		return err
	}
	r.expire(ctx, 0)
	return nil
}

func (r *Recorder) send(ctx context.Context, asked bool) error {
	if err := r.do(ctx, func() error { r.closeAll(); return r.flush() }); err != nil {
		return err
	}
	return r.upload(ctx, asked)
}
