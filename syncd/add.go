package syncd

import (
	"context"
	"errors"
	"fmt"
	"path"

	"skillclaw/fs/skill"
)

// Addition is a skill from outside the library.
type Addition struct {
	Name, Category string
	Origin         string // where it came from, for its log
	Files          skill.Tree
	Contents       skill.Contents // a dry run needs none
}

// Outcome is what became of an Addition.
type Outcome string

// The outcomes.
const (
	Added   Outcome = "imported"
	Present Outcome = "present" // the library has it, perhaps edited or renamed since
	Taken   Outcome = "taken"   // a different skill has its name
)

// Add makes personal skills of the additions whose names are free, and replaces nothing.
func (e *Engine) Add(ctx context.Context, additions []Addition, dryRun bool) ([]Outcome, error) {
	return command(ctx, e, nil, func() (outcomes []Outcome, err error) {
		for _, a := range additions {
			outcome, err := e.outcomeOf(a)
			if err == nil && outcome == Added && !dryRun {
				err = e.add(a)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", a.Name, err)
			}
			outcomes = append(outcomes, outcome)
		}
		if !e.flush() {
			return nil, e.flushErr
		}
		return outcomes, nil
	})
}

func (e *Engine) outcomeOf(a Addition) (Outcome, error) {
	name := e.library.follow(a.Name)
	if head, space := e.library.get(name); head.Live() {
		had, err := space.Had(name, a.Files)
		if !had && err == nil { // a push leaves the earlier versions behind
			had, err = e.library.personal.Had(name, a.Files)
		}
		switch {
		case had || err != nil:
			return Present, err
		case name == a.Name:
			return Taken, nil
		}
	}
	if e.library.personal.Len() >= skill.MaxSkills {
		return "", skill.ErrTooManySkills
	}
	return Added, nil
}

func (e *Engine) add(a Addition) error {
	c := e.change(a.Name, fmt.Sprintf("imported from %.300s", a.Origin))
	c.Files, c.Place = a.Files, path.Join(a.Category, a.Name)
	if err := errors.Join(skill.CheckName(a.Name), skill.CheckPlace(c.Place), a.Files.Check()); err != nil {
		return err
	}
	if _, err := skill.ReadHeader(a.Files, a.Contents); err != nil {
		return err
	}
	for _, f := range a.Files {
		if hash, err := e.cache.PutBlob(a.Contents[f.Hash]); err != nil {
			return err
		} else if hash != f.Hash {
			return &skill.FileError{Path: f.Path, Err: skill.ErrNoBlob}
		}
	}
	return e.queue(e.library.personal, c, "")
}
