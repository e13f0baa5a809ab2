package syncd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillclaw/syncd/group"
)

// Problem is something that keeps a file or a store from syncing.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Conflict is a disagreement that waits for a person.
type Conflict struct {
	Skill  string `json:"skill"`
	Folder string `json:"folder"`
	Reason string `json:"reason"`
}

// FolderStatus is what one folder shows of the library.
type FolderStatus struct {
	Listed   int      `json:"listed"`
	Unlisted int      `json:"unlisted"` // for want of room
	Hidden   []string `json:"hidden"`
}

// Status is the state of the library.
type Status struct {
	Skills    int                     `json:"skills"`
	Unused    int                     `json:"unused"`
	Unsent    int                     `json:"unsent"`
	Group     string                  `json:"group"`
	Personal  string                  `json:"personal,omitempty"` // its store, if that is not the embedded one
	Conflicts []Conflict              `json:"conflicts"`
	Problems  []Problem               `json:"problems"`
	Unreached []string                `json:"unreached,omitempty"` // the stores that fail or don't answer
	ByFolder  map[string]FolderStatus `json:"-"`
}

// Status reports on the library and the folders.
func (e *Engine) Status(ctx context.Context) (Status, error) {
	return call(ctx, e, func() (Status, error) {
		s := Status{Conflicts: []Conflict{}, Problems: []Problem{}, ByFolder: map[string]FolderStatus{}}
		for _, name := range e.library.names() {
			if e.library.head(name).Live() {
				s.Skills++
				if e.isUnused(name) {
					s.Unused++
				}
			}
		}
		for _, c := range e.openConflicts() {
			s.Conflicts = append(s.Conflicts, Conflict{c.Skill, c.Folder, c.Reason})
		}
		if e.flushErr != nil {
			s.Problems = append(s.Problems, Problem{e.cache.Path(), "syncing is paused, and folders are left as they are: " + e.flushErr.Error()})
		}
		if e.eraseErr != nil {
			s.Problems = append(s.Problems, Problem{e.cache.Path(), "purged content is still here: " + e.eraseErr.Error()})
		}
		s.Problems = append(s.Problems, e.riskProblems()...)
		for _, l := range e.links {
			if l.space == e.library.group {
				s.Group = l.Label
			} else if l.Shared {
				s.Personal = l.Label
			}
			if l.Shared {
				s.Unsent += len(l.space.Outbox())
			}
			if l.err != nil || l.silent(e.opts.Now()) > joinPatience {
				s.Unreached = append(s.Unreached, l.Label)
			}
			s.Problems = append(s.Problems, e.linkProblems(l)...)
		}
		for _, f := range e.folders {
			s.ByFolder[f.Path()] = e.folderStatus(f)
			for _, dir := range slices.Sorted(maps.Keys(f.problems)) {
				s.Problems = append(s.Problems, f.problems[dir]...)
			}
			for _, name := range slices.Sorted(maps.Keys(f.blocked)) {
				if p := f.blocked[name]; p != nil {
					s.Problems = append(s.Problems, *p)
				}
			}
		}
		return s, nil
	})
}

func (e *Engine) folderStatus(f *served) FolderStatus {
	s := FolderStatus{Hidden: []string{}, Unlisted: f.view.Shelf.overflowing()}
	for name, en := range f.entries.All() {
		if en.shown() {
			s.Listed++
		} else if e.library.head(name).Live() {
			s.Hidden = append(s.Hidden, name)
		}
	}
	slices.Sort(s.Hidden)
	return s
}

func (e *Engine) linkProblems(l *link) (problems []Problem) {
	switch {
	case l.err != nil:
		problems = append(problems, Problem{l.Label, "the store can't be reached, and changes wait here until it can: " + l.err.Error()})
	case l.silent(e.opts.Now()) > joinPatience:
		problems = append(problems, Problem{l.Label, "the store is slow to answer, and changes wait here until it does"})
	default:
		for _, p := range e.undoneOf(l) {
			problems = append(problems, Problem{strings.TrimSuffix(l.Label+"/skills/"+p.Skill, "/skills/"), p.Message})
		}
	}
	for _, fault := range l.space.Faults() {
		problems = append(problems, Problem{l.Label + "/" + group.CommitName(fault.Seq), fault.Message})
	}
	for _, p := range l.space.Outbox() {
		if p.Hold == nil {
			continue
		}
		dir := p.Skill
		if f := cmp.Or(e.servedAt(p.Origin), e.anyShowing(p.Skill)); f != nil && f.entries.Get(p.Skill) != nil {
			dir = filepath.Join(f.Path(), f.entries.Get(p.Skill).Dir)
		}
		problems = append(problems, Problem{filepath.Join(dir, p.Hold.File), holdMessage(p)})
	}
	return problems
}

func (e *Engine) anyShowing(name string) *served {
	for _, f := range e.folders {
		if f.entries.Get(name).shown() {
			return f
		}
	}
	return nil
}

func holdMessage(p *group.Pending) string {
	message := fmt.Sprintf("held on this machine because %s; take it out, or run `skillclaw skills accept %s`", p.Hold.Reason, p.Skill)
	if p.Hold.Line > 0 {
		return fmt.Sprintf("line %d: %s", p.Hold.Line, message)
	}
	return message
}
