package evolve

import (
	"cmp"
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
	names, err := s.namesOf(ctx, now.Name)
	found := len(graded) > 0
	if found && err == nil { // it takes the place of those that came with earlier names too
		names, err = slices.DeleteFunc(names, func(name string) bool { return name == now.Name }), s.ledger.Attach(ctx, ledger.Suite{Skill: now.Name, Tasks: graded.Encode()})
	}
	if err != nil {
		return err
	}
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

// suites returns those of the skill that a proposal changes, and of the skills that it takes in.
func (c *cycle) suites(ctx context.Context, p *proposal.Proposal) (suites []gate.Suite, _ error) {
	seen := map[string]bool{}
	for _, owner := range append(p.Retires(), p.Skill) {
		names, err := c.namesOf(ctx, owner)
		for i := 0; i < len(names) && err == nil; i++ {
			var attached *ledger.Suite
			if attached, err = c.ledger.Suite(ctx, names[i]); attached != nil && !seen[names[i]] {
				seen[names[i]], suites = true, append(suites, c.graded(owner, attached))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return suites, nil
}

func (c *cycle) graded(owner string, attached *ledger.Suite) gate.Suite {
	return gate.Suite{Skill: owner, Run: func(ctx context.Context, name string, files skill.Tree, blobs skill.Blobs) (int, int, error) {
		graded, err := suite.Parse(attached.Tasks)
		if err != nil {
			return 0, 0, err
		} else if c.Bench.Runner.Agent == "" {
			return 0, 0, fmt.Errorf("%w; set evolve.suite_agent", gate.ErrNoRunner)
		} else if err := cmp.Or(c.Bench.Runner.Check(), graded.Check()); err != nil {
			return 0, 0, fmt.Errorf("%w: %w", gate.ErrNoRunner, err)
		}
		skills := tasks.Skills{Blobs: blobs}
		if files != nil {
			skills.Trees = map[string]skill.Tree{name: files}
		}
		c.progress("running the task suite of %s", owner)
		results, err := c.Bench.Grade(ctx, graded, skills)
		return results.Passed(), len(results), err
	}}
}

// Wiki returns the space's.
func (s *Space) Wiki() wiki.Stored { return s.wiki }
