package evolve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillclaw/evolve/gate"
	"skillclaw/evolve/ledger"
	"skillclaw/evolve/proposal"
	"skillclaw/evolve/tasks"
	"skillclaw/evolve/tasks/suite"
	"skillclaw/evolve/wiki"
	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
)

// Attach has the gate run some tasks on each change to a skill. With none, it takes the skill's suite away.
func (s *Space) Attach(ctx context.Context, name string, graded suite.Suite) error {
	if err := s.library.CatchUp(ctx); err != nil {
		return err
	}
	now, err := s.library.Skill(ctx, name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, t := range graded {
		if secret.Find(append(suite.Suite{t}.Encode(), fmt.Sprint(t.Sandbox, "\n", t.Prompt)...)) != nil {
			return fmt.Errorf("task %s seems to hold a credential, which the store must not get", t.ID)
		}
	}
	if len(graded) > 0 {
		return s.ledger.Attach(ctx, ledger.Suite{Skill: now.Name, Tasks: graded.Encode()})
	}
	names, err := s.namesOf(ctx, now.Name)
	found := false
	for _, name := range names {
		had, detachErr := s.ledger.Detach(ctx, name)
		found, err = found || had, errors.Join(err, detachErr)
	}
	if !found && err == nil {
		err = fmt.Errorf("%s has no task suite", now.Name)
	}
	return err
}

// namesOf returns a skill's name, and then those that it had and those of the skills that it took in.
func (s *Space) namesOf(ctx context.Context, name string) ([]string, error) {
	history, err := s.library.History(ctx, name)
	names := []string{name}
	for _, change := range slices.Backward(history) {
		if names = append(names, change.Skill); change.Evolved != nil {
			names = append(names, change.Evolved.Merged...)
		}
	}
	return slices.Compact(names), err
}

// suite returns the way to grade the skill that a proposal changes, or nil if that has no suite.
func (c *cycle) suite(ctx context.Context, p *proposal.Proposal) (gate.Suite, error) {
	names, err := c.namesOf(ctx, p.Skill)
	var attached *ledger.Suite
	for _, name := range append(names, p.Retires()...) {
		if attached == nil && err == nil {
			attached, err = c.ledger.Suite(ctx, name)
		}
	}
	if attached == nil || err != nil {
		return nil, err
	}
	return func(ctx context.Context, files skill.Tree, blobs skill.Blobs) (int, int, error) {
		if c.Bench.Runner.Agent == "" {
			return 0, 0, gate.ErrNoRunner
		}
		graded, err := suite.Parse(attached.Tasks)
		if err == nil {
			err = errors.Join(graded.Check(), c.Bench.Runner.Check())
		}
		if err != nil {
			return 0, 0, err
		}
		skills := tasks.Skills{Blobs: blobs}
		if files != nil {
			skills.Trees = map[string]skill.Tree{p.Skill: files}
		}
		c.progress("running the task suite of %s", p.Skill)
		results, err := c.Bench.Grade(ctx, graded, skills)
		return results.Passed(), len(results), err
	}, nil
}

// Wiki returns the space's.
func (s *Space) Wiki() wiki.Stored { return s.wiki }
