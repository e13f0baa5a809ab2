package capture

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"skillclaw/fs/folder"
	"skillclaw/proxy/transcript"
)

// Import asks for past sessions to be taken from transcripts.
type Import struct {
	Sources  []transcript.Source
	Projects []string // only those in these directories, if there are any
	DryRun   bool
}

// Imported is what an import took, or would.
type Imported struct {
	Projects []Project `json:"projects"`
	Group    string    `json:"group,omitempty"` // who reads those that are not personal
	Known    int       `json:"known"`           // sessions that had nothing new
	Faults   []string  `json:"faults"`          // transcripts that could not be read
}

// Project counts the sessions of one working directory.
type Project struct {
	Path     string `json:"path"`
	Sessions int    `json:"sessions"`
	Shared   int    `json:"shared"` // of those, the ones that the group may read
}

// Import records the sessions that are new, or have new turns. They stay open, so that none is uploaded before its subagents are read.
func (r *Recorder) Import(ctx context.Context, in Import) (Imported, error) {
	out := Imported{Faults: []string{}}
	projects := map[string]Project{}
	defer r.imported.Store(0)
	for _, source := range in.Sources {
		entries, err := source.List(time.Time{})
		if err != nil {
			out.Faults = append(out.Faults, err.Error())
		}
		for _, entry := range entries {
			r.imported.Add(1)
			t, err := r.read(entry)
			if err != nil {
				out.Faults = append(out.Faults, err.Error())
			}
			if t == nil || len(in.Projects) > 0 && !slices.ContainsFunc(in.Projects, func(dir string) bool { return folder.Within(t.Project, dir) }) {
				continue
			}
			fresh, shared, err := r.importOne(ctx, t, in.DryRun)
			if err != nil {
				return out, err
			}
			if !fresh {
				out.Known++
				continue
			}
			p := projects[t.Project]
			if p.Path, p.Sessions = t.Project, p.Sessions+1; shared {
				p.Shared, out.Group = p.Shared+1, r.settings.Load().Group.Label
			}
			projects[t.Project] = p
		}
	}
	out.Projects = append([]Project{}, slices.SortedFunc(maps.Values(projects), func(a, b Project) int { return cmp.Compare(a.Path, b.Path) })...)
	return out, nil
}

// importOne reports whether a transcript has something new, and whether the group may read that.
func (r *Recorder) importOne(ctx context.Context, t *reading, dryRun bool) (fresh, shared bool, err error) {
	err = r.do(ctx, func() error {
		s := cmp.Or(r.index.byID[t.ID], r.index.twin(t.turns))
		fresh = s == nil || !s.Forgotten && slices.Contains(align(s.marks, t.turns), -1)
		shared = r.settings.Load().shares(t.started()) && (s == nil || s.Group != "")
		return nil
	})
	if dryRun || err != nil {
		return fresh, shared, err
	}
	s, err := r.take(ctx, t, time.Time{})
	if errors.Is(err, errFull) && r.upload(ctx, false) == nil {
		s, err = r.take(ctx, t, time.Time{})
	}
	if err != nil {
		return false, false, err
	}
	shared, err = call(ctx, r, func() (bool, error) { return s.Group != "", nil })
	return fresh, shared, err
}
