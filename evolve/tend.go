package evolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillclaw/evolve/dedupe"
	"skillclaw/evolve/gate"
	"skillclaw/evolve/ledger"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/platform/llm"
	"skillclaw/syncd"
	"skillclaw/syncd/group"
	"skillclaw/syncd/lease"
)

const (
	tendEvery = 24 * time.Hour
	// mostOfAKind bounds the merges, and the repairs, of one pass, so that a large library changes slowly.
	mostOfAKind = 5
)

// tend does the daily chores: it proposes merges and repairs, and deletes what has expired.
func (c *cycle) tend(ctx context.Context) error {
	if last, err := c.ledger.Tended(ctx); err != nil || !c.Tend && time.Since(last).Abs() < tendEvery {
		return err
	}
	_, err := c.lease("library").Hold(ctx, func(ctx context.Context) error {
		c.progress("looking through the library")
		c.nearest.drop()
		library, err := c.library.Snapshot(ctx)
		library.Skills = slices.DeleteFunc(library.Skills, func(s syncd.Skill) bool { return s.Personal != c.library.Personal })
		for _, chore := range []func(context.Context, syncd.Snapshot) error{c.mergeCopies, c.repair} {
			if err == nil {
				err = chore(ctx, library)
				c.library.Release()
			}
		}
		if errors.Is(err, llm.ErrUnavailable) || err == nil { // the library is not read again at every cycle of an outage
			err = errors.Join(err, c.ledger.Sweep(ctx))
		}
		return err
	})
	if errors.Is(err, lease.ErrHeld) {
		return nil
	}
	return err
}

func (c *cycle) mergeCopies(ctx context.Context, library syncd.Snapshot) error {
	groups, err := dedupe.Find(ctx, library)
	var apart ledger.Apart
	if len(groups) > 0 {
		apart, err = c.ledger.Apart(ctx)
	}
	asked := 0
	for _, g := range groups {
		// The one that has been worked on most is kept, or else the one that says most.
		kept := slices.MaxFunc(g.Skills, func(a, b syncd.Skill) int {
			return cmp.Or(a.Version-b.Version, cmp.Compare(a.Files.Get(skill.Entrypoint).Size, b.Files.Get(skill.Entrypoint).Size))
		})
		for _, other := range g.Skills {
			if g.Kind != dedupe.Near || other.Name == kept.Name || apart.Has(kept.Name, other.Name) || asked == mostOfAKind || err != nil {
				continue
			}
			occasion := fmt.Sprintf("merge %.16s", other.Files.Hash())
			err = c.once(ctx, []string{kept.Name, other.Name}, occasion, func(skills []syncd.Skill) (*proposal.Proposal, error) {
				asked++
				return c.workflow.Merge(ctx, occasion, skills[0], skills[1])
			})
		}
	}
	return err
}

func (c *cycle) repair(ctx context.Context, library syncd.Snapshot) error {
	asked := 0
	for _, s := range library.Skills {
		if asked == mostOfAKind || ctx.Err() != nil {
			return ctx.Err()
		}
		findings, err := lint.Check(s.Name, skill.Tree{s.Files.Get(skill.Entrypoint)}, library.Blobs)
		if err != nil || len(gate.Repairable(findings)) == 0 { // it fails only for a skill that has just been purged
			continue
		}
		occasion := fmt.Sprintf("repair %.16s", skill.Sum([]byte(gate.Faults(findings))))
		err = c.once(ctx, []string{s.Name}, occasion, func(skills []syncd.Skill) (*proposal.Proposal, error) {
			asked++
			return c.workflow.Repair(ctx, occasion, skills[0], findings)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// once has an occasion answered, under the first of its skills, unless that has been done or one of them must be left alone.
func (c *cycle) once(ctx context.Context, names []string, occasion string, draft func([]syncd.Skill) (*proposal.Proposal, error)) error {
	var skills []syncd.Skill
	for _, name := range names {
		s, err := c.library.Skill(ctx, name)
		history, historyErr := c.library.History(ctx, name)
		if syncd.Unchangeable(err) || err == nil && s.Name != name {
			return nil
		} else if err = cmp.Or(err, historyErr); err != nil {
			return err
		}
		last := history[len(history)-1]
		inHand := time.Since(last.Time) < tendEvery && last.Evolved == nil && (last.Saved || !c.Tend) // its author may still be at work
		wasSplit := len(names) > 1 && slices.ContainsFunc(history, func(c group.Change) bool { return c.Into != "" })
		if inHand || wasSplit {
			return nil
		}
		skills = append(skills, s)
	}
	return c.answerOnce(ctx, names[0], occasion, func() (*proposal.Proposal, error) { return draft(skills) })
}

func (c *cycle) answerOnce(ctx context.Context, name, occasion string, draft func() (*proposal.Proposal, error)) error {
	d, err := c.dossier(ctx, ledger.OfSkill(name))
	if err != nil || d.Answered(occasion) {
		return c.tolerate(ctx, name, err)
	}
	p, err := draft()
	if errors.Is(err, llm.ErrUnusable) { // it would be no better tomorrow
		c.fail(name, err)
		p, err = &proposal.Proposal{Action: proposal.Skip, Skill: name, Occasion: occasion, Reason: err.Error()}, nil
	}
	if err == nil {
		err = c.submit(ctx, d, gate.Evidence{Earlier: d.Proposals()}, p)
	}
	return c.tolerate(ctx, name, err)
}

// mediate proposes an end to each of this machine's conflicts. As one side has not been shared, that is in the personal space.
func (c *cycle) mediate(ctx context.Context) error {
	if !c.library.Personal {
		return nil
	}
	disputes, err := c.library.Disputes(ctx)
	ours, live := fmt.Sprintf("conflict %.8s ", skill.Sum([]byte(c.Device))), map[string]bool{}
	for _, d := range disputes {
		occasion := fmt.Sprintf("%s%.16s %.16s", ours, d.Mine.Hash(), d.Theirs.Hash())
		if live[occasion] = true; err == nil {
			err = c.answerOnce(ctx, d.Skill, occasion, func() (*proposal.Proposal, error) { return c.workflow.Mediate(ctx, occasion, d) })
		}
	}
	if err != nil {
		return err
	}
	open, err := c.ledger.Open(ctx)
	for _, r := range open {
		if err == nil && r.Status == proposal.Held && strings.HasPrefix(r.Occasion, ours) && !live[r.Occasion] {
			err = c.tolerate(ctx, r.Skill, c.settle(ctx, r, proposal.Verdict{Status: proposal.Outdated, Why: "the conflict has changed or ended"}))
		}
	}
	return err
}
