package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillclaw/cmd/internal/control"
	"skillclaw/evolve"
	"skillclaw/evolve/dedupe"
	"skillclaw/evolve/ledger"
	"skillclaw/evolve/validation"
	"skillclaw/proxy/capture"
	"skillclaw/syncd"
	"skillclaw/syncd/store"
)

// The dashboard's calls that wait for no store.
const (
	Browse         control.Method[syncd.Query, syncd.Page]            = "browse"
	Inspect        control.Method[string, syncd.Detail]               = "inspect"
	ReadFile       control.Method[FileName, []byte]                   = "read-file"
	Conflicts      control.Method[syncd.ConflictQuery, []syncd.Sides] = "conflicts"
	BrowseSessions control.Method[capture.Query, capture.Page]        = "browse-sessions"
	Activity       control.Method[none, capture.Activity]             = "activity"
	Fold           control.Method[[]string, syncd.Folded]             = "fold"
)

// Those that do.
const (
	Survey     control.Method[Scope, []Surveyed]         = "survey"
	ReadStored control.Method[StoredName, evolve.Stored] = "read-stored"
	Vote       control.Method[Ballot, validation.Result] = "vote"
	KeepApart  control.Method[[]string, none]            = "keep-apart"
)

// FileName names a file of a version, or of the latest for 0.
type FileName struct {
	Skill   string
	Version int
	Path    string
}

// Scope bounds a Survey.
type Scope struct{ Sessions, DecidedJobs int }

// Surveyed is what a space's store has besides skills, as far as it could be read.
type Surveyed struct {
	Space    string
	Error    string
	Sessions []store.Info
	Stored   int // counts all sessions
	Outcomes ledger.Outcomes
	Jobs     []validation.Posted
	Apart    ledger.Apart
}

// StoredName names one of the sessions of a Surveyed.
type StoredName struct {
	Space string
	store.Info
}

// Ballot is a person's result for a validation job.
type Ballot struct {
	validation.Result
	Settle bool
}

func (d *Daemon) handleBrowse(s control.Server) {
	engine := d.engine.Load
	Browse.Handle(s, d.browse)
	Inspect.Handle(s, func(ctx context.Context, name string) (syncd.Detail, error) { return engine().Inspect(ctx, name) })
	ReadFile.Handle(s, func(ctx context.Context, f FileName) ([]byte, error) {
		return engine().File(ctx, f.Skill, f.Version, f.Path)
	})
	Conflicts.Handle(s, func(ctx context.Context, q syncd.ConflictQuery) ([]syncd.Sides, error) {
		return engine().Conflicts(ctx, q)
	})
	Fold.Handle(s, d.fold)
	Survey.Handle(s, d.surveyStores)
	ReadStored.Handle(s, func(ctx context.Context, name StoredName) (evolve.Stored, error) {
		return evolve.Open(d.spaceNamed(name.Space)).Session(ctx, name.Info)
	})
	Vote.Handle(s, func(ctx context.Context, b Ballot) (validation.Result, error) {
		if len(d.spaces()) == 1 {
			return b.Result, syncd.ErrNotSharing
		}
		b.User = d.setup.Load().options.Author
		return evolve.Open(d.spaceNamed("group")).Vote(ctx, b.Result, b.Settle, d.log)
	})
	act(s, KeepApart, d.keepApart)
}

func (d *Daemon) spaceNamed(name string) syncd.Space {
	spaces := d.spaces()
	if name == "personal" {
		return spaces[0]
	}
	return spaces[len(spaces)-1]
}

// browse searches by words alone, so that a page never waits for an embedding model.
func (d *Daemon) browse(ctx context.Context, q syncd.Query) (syncd.Page, error) {
	const mostRanked = 200
	if q.Text != "" {
		hits, err := d.searcher.Search(ctx, q.Text, mostRanked)
		if err != nil {
			return syncd.Page{}, err
		}
		for _, hit := range hits {
			q.Ranked = append(q.Ranked, hit.Name)
		}
	}
	return d.engine.Load().Browse(ctx, q)
}

func (d *Daemon) surveyStores(ctx context.Context, scope Scope) (all []Surveyed, _ error) {
	for _, library := range d.spaces() {
		s := evolve.Open(library)
		one, errs := Surveyed{Space: s.Name()}, [4]error{}
		one.Sessions, one.Stored, errs[0] = s.Sessions(ctx, scope.Sessions)
		if errs[0] == nil {
			one.Outcomes, errs[1] = s.Outcomes(ctx)
			one.Jobs, errs[2] = s.Jobs(ctx, scope.DecidedJobs)
			one.Apart, errs[3] = s.Apart(ctx)
		}
		if err := errors.Join(errs[:]...); err != nil {
			one.Error = library.Label + ": " + err.Error()
		}
		all = append(all, one)
	}
	return all, nil
}

// skillsNamed returns those of the library, and fails if one is not there.
func (d *Daemon) skillsNamed(ctx context.Context, names []string) (syncd.Snapshot, error) {
	library, err := d.engine.Load().Snapshot(ctx, syncd.Revision{})
	library.Skills = slices.DeleteFunc(library.Skills, func(s syncd.Skill) bool { return !slices.Contains(names, s.Name) })
	if err == nil && (len(library.Skills) != len(names) || len(names) < 2) {
		err = errors.New("those are no longer two or more skills of the library")
	}
	return library, err
}

// fold folds some skills if they are still the same.
func (d *Daemon) fold(ctx context.Context, names []string) (syncd.Folded, error) {
	library, err := d.skillsNamed(ctx, names)
	if err != nil {
		return syncd.Folded{}, err
	}
	groups, err := dedupe.FindExact(ctx, library)
	if len(groups) == 0 {
		return syncd.Folded{}, cmp.Or(err, errors.New("they are no longer the same"))
	}
	out, err := d.engine.Load().Fold(ctx, groups[0].Skills, true)
	if left := slices.Sorted(maps.Keys(out.Left)); len(out.Folded) == 0 && len(left) > 0 && err == nil {
		err = fmt.Errorf("%s was not folded: %s", left[0], out.Left[left[0]])
	}
	return out, err
}

// keepApart tells the group only of its own skills.
func (d *Daemon) keepApart(ctx context.Context, names []string) error {
	library, err := d.skillsNamed(ctx, names)
	if err != nil {
		return err
	}
	var shared []string
	for _, s := range library.Skills {
		if !s.Personal {
			shared = append(shared, s.Name)
		}
	}
	if len(shared) < len(names) {
		err = evolve.Open(d.spaceNamed("personal")).KeepApart(ctx, names)
	}
	return errors.Join(err, evolve.Open(d.spaceNamed("group")).KeepApart(ctx, shared))
}
