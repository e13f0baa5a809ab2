package syncd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/merge"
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
	Listed int      `json:"listed"`
	Hidden []string `json:"hidden"`
}

// Status is the state of the library.
type Status struct {
	Skills    int                     `json:"skills"`
	Unsent    int                     `json:"unsent"`
	Group     string                  `json:"group"`
	Conflicts []Conflict              `json:"conflicts"`
	Problems  []Problem               `json:"problems"`
	ByFolder  map[string]FolderStatus `json:"-"`
}

// Status reports on the library and the folders.
func (e *Engine) Status(ctx context.Context) (Status, error) {
	return call(ctx, e, func() (Status, error) {
		s := Status{Conflicts: []Conflict{}, Problems: []Problem{}, ByFolder: map[string]FolderStatus{}}
		for _, name := range e.library.names() {
			if e.library.head(name).Live() {
				s.Skills++
			}
		}
		for _, c := range e.openConflicts() {
			s.Conflicts = append(s.Conflicts, Conflict{c.Skill, c.Folder, c.Reason})
		}
		if e.flushErr != nil {
			s.Problems = append(s.Problems, Problem{e.cache.Path(), "syncing is paused, and folders are left as they are: " + e.flushErr.Error()})
		}
		for _, l := range e.links {
			if l.shared {
				s.Group, s.Unsent = l.Label, len(l.space.Outbox())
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
	s := FolderStatus{Hidden: []string{}}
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
	if l.err != nil {
		problems = append(problems, Problem{l.Label, "the store can't be reached, and changes wait here until it can: " + l.err.Error()})
	} else if l.running && e.opts.Now().Sub(l.startedAt) > joinPatience {
		problems = append(problems, Problem{l.Label, "the store is slow to answer, and changes wait here until it does"})
	}
	for _, fault := range l.space.Faults() {
		problems = append(problems, Problem{path.Join(l.Label, strings.TrimPrefix(fault.Key, l.Prefix)), fault.Message})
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
	return fmt.Sprintf("line %d: held on this machine because %s; take it out, or run `skillclaw skills accept %s`", p.Hold.Line, p.Hold.Reason, p.Skill)
}

// Listing is one skill in a list.
type Listing struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     int    `json:"version"`
	Space       string `json:"space"`
	Category    string `json:"category,omitempty"`
	Private     bool   `json:"private,omitempty"`
	Removed     bool   `json:"removed,omitempty"`
}

// List returns the library by name, with the removed skills if all is set.
func (e *Engine) List(ctx context.Context, all bool) ([]Listing, error) {
	return call(ctx, e, func() ([]Listing, error) {
		list := []Listing{}
		for _, name := range e.library.names() {
			if head, space := e.library.get(name); head.Live() || all && head.MovedTo == "" {
				l, err := e.listing(name, head, space)
				if err != nil {
					return nil, err
				}
				list = append(list, l)
			}
		}
		return list, nil
	})
}

// ListRemote returns the skills that the group's store has now.
func (e *Engine) ListRemote(ctx context.Context) ([]Listing, error) {
	if e.opts.Group == nil {
		return nil, ErrNotSharing
	}
	if err := e.Exchange(ctx); err != nil {
		return nil, err
	}
	return call(ctx, e, func() ([]Listing, error) {
		list := []Listing{}
		for name, head := range e.library.group.Committed() {
			if head.Live() {
				l, err := e.listing(name, head, e.library.group)
				if err != nil {
					return nil, err
				}
				list = append(list, l)
			}
		}
		slices.SortFunc(list, func(a, b Listing) int { return strings.Compare(a.Name, b.Name) })
		return list, nil
	})
}

func (e *Engine) listing(name string, head *group.Head, space *group.Space) (Listing, error) {
	header, err := skill.ReadHeader(head.Files, e.cache)
	l := Listing{
		Name: name, Description: header.Description, Version: head.Version, Space: e.library.spaceName(space),
		Private: head.Private || header.Private, Removed: head.Removed,
	}
	if category := path.Dir(head.Place); category != "." {
		l.Category = category
	}
	return l, err
}

// Version is one entry of a skill's history.
type Version struct {
	Version int       `json:"version"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
}

// Log returns a skill's versions, newest first.
func (e *Engine) Log(ctx context.Context, name string) ([]Version, error) {
	return call(ctx, e, func() ([]Version, error) {
		_, space, err := e.find(name)
		if err != nil {
			return nil, err
		}
		history, err := space.History(name)
		var versions []Version
		for i, c := range slices.Backward(history) {
			versions = append(versions, Version{i + 1, c.Author, c.Time, c.Reason})
		}
		return versions, err
	})
}

// Show returns the SKILL.md of a version of a skill, or of its latest for 0.
func (e *Engine) Show(ctx context.Context, name string, number int) (string, error) {
	return call(ctx, e, func() (string, error) {
		files, err := e.version(name, number)
		if err != nil {
			return "", err
		}
		if files == nil {
			return "", fmt.Errorf("version %d of %s is its removal", number, name)
		}
		doc, err := e.cache.Blob(files.Get(skill.Entrypoint).Hash)
		return string(doc), err
	})
}

// Diff compares two versions of a skill, or one with the latest. With none it
// shows the skill's conflicts, or else its last change.
func (e *Engine) Diff(ctx context.Context, name string, numbers []int) (string, error) {
	return call(ctx, e, func() (string, error) {
		var out strings.Builder
		if conflicts := e.conflictsOf(name, ""); len(numbers) == 0 && len(conflicts) > 0 {
			for _, c := range conflicts {
				fmt.Fprintf(&out, "Conflict%s: %s\n", strings.TrimSuffix(" in "+c.Folder, " in "), c.Reason)
				if err := e.diff(&out, "theirs", "mine", e.theirs(c), c.Mine); err != nil {
					return "", err
				}
			}
			return out.String(), nil
		}
		head, _, err := e.find(name)
		if err != nil {
			return "", err
		}
		pair := append(slices.Clone(numbers), head.Version)
		if len(numbers) == 0 {
			pair = []int{head.Version - 1, head.Version}
		}
		var trees [2]skill.Tree
		for i := range trees {
			if pair[i] == 0 {
				continue // before the first version
			}
			if trees[i], err = e.version(name, pair[i]); err != nil {
				return "", err
			}
		}
		err = e.diff(&out, fmt.Sprint("v", pair[0]), fmt.Sprint("v", pair[1]), trees[0], trees[1])
		return out.String(), err
	})
}

func (e *Engine) diff(out *strings.Builder, oldLabel, newLabel string, old, next skill.Tree) error {
	for _, p := range skill.Changed(old, next) {
		files, labels := [2]skill.File{old.Get(p), next.Get(p)}, [2]string{oldLabel + "/" + p, newLabel + "/" + p}
		var texts [2][]byte
		for i, f := range files {
			var err error
			if !f.Exists() {
				labels[i] = "/dev/null"
			} else if texts[i], err = e.cache.Blob(f.Hash); err != nil {
				return err
			}
		}
		if files[0].Exists() && files[1].Exists() && files[0].Exec != files[1].Exec {
			fmt.Fprintf(out, "%s: executable %t, was %t\n", p, files[1].Exec, files[0].Exec)
		}
		switch {
		case files[0].Hash == files[1].Hash:
		case !merge.IsText(texts[0]) || !merge.IsText(texts[1]) || len(texts[0])+len(texts[1]) == 0:
			fmt.Fprintf(out, "Files %s and %s differ\n", labels[0], labels[1])
		default:
			out.WriteString(udiff.Unified(labels[0], labels[1], string(texts[0]), string(texts[1])))
		}
	}
	return nil
}
