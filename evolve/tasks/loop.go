package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"skillclaw/evolve/agent"
	"skillclaw/evolve/evidence"
	"skillclaw/evolve/gate"
	"skillclaw/evolve/proposal"
	"skillclaw/evolve/tasks/suite"
	"skillclaw/evolve/wiki"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// The maintainer reads so many runs of an iteration.
const sampledFailures, sampledPasses = 5, 3

// Loop evolves a workspace's skills.
type Loop struct {
	*Workspace
	Bench       Bench
	Thinker     agent.Agent // it maintains the wiki and proposes
	NoEarlyStop bool
	Say         func(format string, args ...any)

	state  State
	active Skills
}

// Evolve goes on until so many iterations have ended, or no score could be better. Each step is kept as it ends, and none is done twice.
func (l *Loop) Evolve(ctx context.Context, iterations int) (_ State, err error) {
	if len(l.Suite.Split(suite.Train)) == 0 || len(l.Suite.Split(suite.Val)) == 0 {
		return l.state, fmt.Errorf("%s needs tasks of both splits, train and val", l.path(tasksFile))
	}
	for l.state, err = l.State(); err == nil; {
		var c *candidate
		if c, err = l.candidate(l.state.Next); err != nil {
			break
		} else if c != nil && c.Proposal.Status != "" && c.Against == l.state.BestOf {
			err = l.conclude(c)
			continue
		}
		if l.state.Next > iterations {
			break
		}
		if err = l.measureBest(ctx); err != nil || *l.state.Best == 1 && !l.NoEarlyStop {
			break
		}
		if c == nil || c.Against != l.state.BestOf {
			c, err = l.propose(ctx)
		}
		if err == nil {
			err = l.validate(ctx, c)
		}
	}
	return l.state, err
}

func (l *Loop) stage(ctx context.Context, n int, name, split string, skills Skills) (Results, error) {
	dir := fmt.Sprintf("%s/iter-%02d/%s", tracesDir, n, name)
	return l.Bench.stage(ctx, fmt.Sprintf("iteration %d, %s", n, name), keeper{l.Workspace, dir}, l.Suite.Split(split), skills)
}

// measureBest scores the active skills, unless that has been done with these tasks and this agent.
func (l *Loop) measureBest(ctx context.Context) (err error) {
	if l.active, err = l.Active(); err != nil {
		return err
	} else if err := l.checkUnlinked(l.active); err != nil {
		return err
	}
	key := l.Bench.key(l.active, l.Suite.Split(suite.Val)...)
	if l.state.Best != nil && l.state.BestOf == key {
		return nil
	}
	n, name := 0, suite.Val
	if l.state.Baseline != nil {
		l.Say("The skills, the tasks or the agent have changed, so the best score is measured again.")
		n, name = l.state.Next, "best"
	}
	results, err := l.stage(ctx, n, name, suite.Val, l.active)
	if err != nil {
		return err
	}
	l.state.Best, l.state.BestOf = new(results.Mean()), key
	l.state.Baseline, l.state.Run = cmp.Or(l.state.Baseline, l.state.Best), cmp.Or(l.state.Run, fmt.Sprintf("%06x", rand.N(1<<24)))
	l.Say("To beat: %d of %d validation tasks.", results.Passed(), len(results))
	return l.save(stateFile, l.state)
}

// propose runs the training tasks, has the wiki learn from them, and has one change drafted. No model is shown a validation task.
func (l *Loop) propose(ctx context.Context) (*candidate, error) {
	n := l.state.Next
	results, err := l.stage(ctx, n, suite.Train, suite.Train, l.active)
	if err != nil {
		return nil, err
	}
	pages, err := l.maintain(ctx, results)
	if err != nil {
		return nil, fmt.Errorf("the wiki's maintainer: %w", err)
	}
	l.Say("Iteration %d: proposing a change.", n)
	ws := l.show(results)
	pages.Show(ws)
	brief := agent.Brief{
		Engine: wiki.Name, Prompt: "propose", Single: true, CheckName: l.checkFree,
		Message: fmt.Sprintf("With the skills as they are, the agent passed %d of its %d training tasks.", results.Passed(), len(results)),
		Vet:     func(p *proposal.Proposal) error { return gate.Objection(p, gate.Evidence{}) },
	}
	for name, files := range l.active.Trees {
		brief.Skills = append(brief.Skills, syncd.Skill{Name: name, Version: n - 1, Files: files})
	}
	drafts, err := l.Thinker.Propose(ctx, ws, brief)
	if errors.Is(err, agent.ErrBroken) { // that is its answer, and the next may learn from it
		drafts, err = []*proposal.Proposal{{Action: proposal.Skip, Verdict: proposal.Verdict{Status: proposal.Rejected, Why: err.Error()}}}, nil
	} else if err != nil {
		return nil, fmt.Errorf("the proposer: %w", err)
	}
	p := drafts[0]
	p.Stamp(l.state.id())
	c := &candidate{Proposal: p, Contents: skill.Contents{}, Dir: cmp.Or(l.active.dirs[p.Skill], p.Skill), Against: l.state.BestOf}
	c.Outcome = Iteration{Number: n, Train: results.Mean(), Proposal: "no_action", Reason: p.Reason}
	if !p.Changes() {
		p.Status = cmp.Or(p.Status, proposal.Noted)
	} else if err := l.screen(c); err != nil {
		return nil, err
	}
	return c, l.save(candidateFile(n), c)
}

func (l *Loop) maintain(ctx context.Context, results Results) (wiki.Wiki, error) {
	id := l.state.id()
	pages, err := l.Wiki()
	if err != nil || pages.Has(id) {
		return pages, err
	}
	l.Say("Iteration %d: %d of %d training tasks passed; updating the wiki.", l.state.Next, results.Passed(), len(results))
	subject := fmt.Sprintf("iteration %d, in which %d of %d training tasks passed", l.state.Next, results.Passed(), len(results))
	update, err := pages.Maintain(ctx, l.Thinker, l.show(sample(results, l.state.Next)), id, subject)
	if err != nil {
		return nil, err
	}
	return pages, l.changeWiki(func(w wiki.Wiki) { w.Apply(update); pages = w })
}

func sample(results Results, seed int) (picked Results) {
	room := map[float64]int{0: sampledFailures, 1: sampledPasses}
	for _, i := range rand.New(rand.NewPCG(uint64(seed), 0)).Perm(len(results)) {
		if room[results[i].Score]--; room[results[i].Score] >= 0 {
			picked = append(picked, results[i])
		}
	}
	return picked
}

// show makes a workspace of some runs, the failures first.
func (l *Loop) show(results Results) *agent.Workspace {
	const most = 50
	ws := &agent.Workspace{Library: l.active.Blobs}
	results = slices.SortedStableFunc(slices.Values(results), func(a, b Result) int { return cmp.Compare(a.Score, b.Score) })
	for _, r := range results[:min(len(results), most)] {
		s := agent.Session{ID: r.Task + "-passed", Task: r.Title, Outcome: string(evidence.Success), Summary: r.Why}
		if r.Score < 1 {
			s.ID, s.Outcome = r.Task+"-failed", string(evidence.Failure)
		}
		if r.trace != nil {
			s.Steps = strings.Split(evidence.Trace(r.trace), "\n")
		}
		ws.AddSession(s)
	}
	return ws
}

// screen completes a candidate, and rejects one that is not worth a validation.
func (l *Loop) screen(c *candidate) (err error) {
	p := c.Proposal
	c.Outcome.Proposal = map[bool]string{true: "create ", false: "patch "}[p.Base == nil] + p.Skill
	for _, f := range p.Own() {
		if c.Contents[f.Hash], err = p.Blob(f.Hash); err != nil {
			return err
		}
	}
	var earlier []*proposal.Proposal
	for n := 1; n < l.state.Next; n++ {
		if old, err := l.candidate(n); err != nil {
			return err
		} else if old != nil {
			earlier = append(earlier, old.Proposal)
		}
	}
	return gate.Screen(p, earlier)
}

// validate gives a candidate its verdict, unless it has one.
func (l *Loop) validate(ctx context.Context, c *candidate) error {
	p, n := c.Proposal, l.state.Next
	if p.Status != "" {
		return nil
	}
	p.Library = l.active.Blobs
	l.Say("Iteration %d: trying %s: %s", n, c.Outcome.Proposal, p.Reason)
	tried := l.active.with(p)
	results, err := l.stage(ctx, n, suite.Val, suite.Val, tried)
	if err != nil {
		return err
	}
	if now, err := l.Active(); err != nil || l.Bench.key(now) != l.Bench.key(l.active) { // a person's edit stands, and the iteration starts again
		return err
	}
	c.Key, c.Outcome.Val, c.Outcome.Accepted = l.Bench.key(tried, l.Suite.Split(suite.Val)...), new(results.Mean()), results.Mean() > *l.state.Best
	p.Status, p.Why = proposal.Rejected, fmt.Sprintf("it scored %v on validation, and the best before it was %v", results.Mean(), *l.state.Best)
	if c.Outcome.Accepted {
		p.Status = proposal.Accepted
	}
	return l.save(candidateFile(n), c)
}

// conclude carries out a verdict.
func (l *Loop) conclude(c *candidate) error {
	p := c.Proposal
	diff, err := p.Diff()
	if err == nil && c.Outcome.Accepted {
		err = l.activate(c.Dir, p)
		l.state.Best, l.state.BestOf = c.Outcome.Val, c.Key
	}
	if err == nil {
		err = l.changeWiki(func(w wiki.Wiki) { w.Record(p, diff) })
	}
	if err != nil {
		return err
	}
	c.Outcome.Why = p.Why
	l.state.History, l.state.Next = append(l.state.History, c.Outcome), l.state.Next+1
	l.Say("Iteration %v", c.Outcome)
	return l.save(stateFile, l.state)
}
