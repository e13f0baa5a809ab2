package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/platform/llm"
	"skillclaw/proxy/session"
)

// Case is a task to replay.
type Case struct {
	Session string
	Task    string // all that the replaying model sees
	Notes   string // what is known of it, for the judge alone
}

// Version is what an agent would see of one side. The zero Version is no skill.
type Version struct{ Description, Body string }

// Trial is a case, with each side's plan and the judge's votes: 1 for the candidate, -1 against it, 0 for a tie.
type Trial struct {
	Case
	Current, Candidate string
	Votes              []int
}

// Comparison is what came of a replay.
type Comparison struct {
	Trials       []*Trial
	Wins, Losses int
}

const winningLead = 2

// Won reports whether the candidate is better. A tie is not a win.
func (c Comparison) Won() bool { return c.Wins-c.Losses >= winningLead }

// Score is the candidate's share of the votes that were not ties, or a half if all were.
func (c Comparison) Score() float64 {
	if c.Wins+c.Losses == 0 {
		return 0.5
	}
	return float64(c.Wins) / float64(c.Wins+c.Losses)
}

func (c Comparison) String() string {
	if c.Wins+c.Losses == 0 {
		return "a tie on each replayed task"
	}
	return fmt.Sprintf("%d votes for it and %d against (tasks replayed: %d)", c.Wins, c.Losses, len(c.Trials))
}

type winner string

type preference struct {
	Reasoning string `json:"reasoning" jsonschema:"one to three sentences"`
	Winner    winner `json:"winner"`
}

var preferenceForm = llm.NewForm[preference](llm.OneOf[winner]("first", "second", "tie"))

// Compare has a model plan each case with each version, and judge the plans without knowing which is which.
// The plans swap places at each vote, so a judge that favours one place gives no lead.
func Compare(ctx context.Context, model prompt.Model, current, candidate Version, cases []Case) (c Comparison, err error) {
	for _, one := range cases {
		t := &Trial{Case: one}
		entryOnly := current.Body == candidate.Body
		if t.Current, err = attempt(ctx, model, current, entryOnly, one.Task); err == nil {
			t.Candidate, err = attempt(ctx, model, candidate, entryOnly, one.Task)
		}
		if err != nil {
			return c, err
		}
		c.Trials = append(c.Trials, t)
	}
	var votes tally
	waiting := slices.DeleteFunc(slices.Clone(c.Trials), func(t *Trial) bool { return t.Current == t.Candidate })
	for len(waiting) > 0 && (votes.open(winningLead) || len(waiting[0].Votes) == 0) {
		t := waiting[0]
		vote, err := t.judge(ctx, model, (votes.yes+votes.no)%2 == 1)
		if err != nil {
			return c, err
		}
		if t.Votes, waiting = append(t.Votes, vote), waiting[1:]; vote != 0 { // a case that ties says no more
			waiting, votes.yes, votes.no = append(waiting, t), votes.yes+max(vote, 0), votes.no+max(-vote, 0)
		}
	}
	c.Wins, c.Losses = votes.yes, votes.no
	return c, nil
}

func attempt(ctx context.Context, model prompt.Model, v Version, entryOnly bool, task string) (string, error) {
	const longestPlan = 6000
	var m prompt.Material
	switch {
	case entryOnly:
		m.Frame("catalog-entry", session.Clip(v.Description, longestShown))
	case v != Version{}:
		m.Frame("skill", session.Clip(v.Description+"\n\n"+v.Body, longestShown))
	}
	m.Frame("task", session.Clip(task, longestPlan))
	plan, err := model.Say(ctx, "attempt", &m)
	return session.Clip(plan, longestPlan), err
}

func (t *Trial) judge(ctx context.Context, model prompt.Model, candidateFirst bool) (int, error) {
	plans, sign := []string{t.Current, t.Candidate}, -1
	if candidateFirst {
		plans, sign = []string{t.Candidate, t.Current}, 1
	}
	var m prompt.Material
	m.Frame("task", session.Clip(t.Task, longestShown/4))
	m.Frame("notes", session.Clip(t.Notes, longestShown/4))
	m.Frame("first-plan", plans[0])
	m.Frame("second-plan", plans[1])
	p, err := prompt.Ask(ctx, model, "compare", &m, preferenceForm, nil)
	return map[winner]int{"first": sign, "second": -sign}[p.Winner], err
}

// Sides returns a SKILL.md's description and body before and after a proposal, and the other files that it changes.
func Sides(p *proposal.Proposal) (sides [2]Version, others [2]string, err error) {
	for i, t := range []skill.Tree{p.Base, p.Files} {
		if t == nil {
			continue
		}
		header, err := skill.ReadHeader(t, p)
		if err != nil {
			return sides, others, err
		}
		sides[i].Description = header.Description
		for _, path := range append(skill.Changed(p.Base, p.Files), skill.Entrypoint) {
			text, err := p.Text(t, path)
			switch {
			case err != nil:
				return sides, others, err
			case path == skill.Entrypoint:
				_, body := proposal.Split(text)
				sides[i].Body = strings.TrimSpace(body)
			case text != "":
				others[i] += fmt.Sprintf("\n\nThe skill's file %s:\n%s", path, text)
			}
		}
	}
	return sides, others, nil
}

func (g Gate) compare(ctx context.Context, r *review) (string, error) {
	sides, others, err := Sides(r.Proposal)
	if err != nil {
		return "", err
	}
	sides[0].Body, sides[1].Body = sides[0].Body+others[0], sides[1].Body+others[1]
	c, err := Compare(ctx, g.Model, sides[0], sides[1], r.Evidence.Cases)
	if err == nil && !c.Won() {
		err = refuse("agents do no better with it than without, with %v", c)
	}
	return c.String(), err
}
