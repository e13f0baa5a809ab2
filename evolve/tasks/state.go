package tasks

import (
	"cmp"
	"fmt"
	"path/filepath"

	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
)

const (
	stateFile = runsDir + "/state.json"
	costFile  = runsDir + "/cost.json"
)

// State is how far a workspace has got. It is WikiSkill's, with more fields.
type State struct {
	Domain   string      `json:"domain"`
	Baseline *float64    `json:"baseline"`
	Best     *float64    `json:"r_best"`
	BestOf   string      `json:"r_best_key,omitempty"` // the tasks, skills and agent that Best was measured with
	Run      string      `json:"run,omitempty"`        // random, so that starting again replaces nothing in the wiki
	Next     int         `json:"next_iter"`
	History  []Iteration `json:"history"`
}

// id names the iteration that is under way.
func (s State) id() string { return fmt.Sprintf("iter-%02d-%s", s.Next, s.Run) }

// Iteration is one that has ended.
type Iteration struct {
	Number   int      `json:"iter"`
	Train    float64  `json:"train_mean"`
	Val      *float64 `json:"r_val"` // nil if nothing was validated
	Accepted bool     `json:"accepted"`
	Proposal string   `json:"proposal"`
	Reason   string   `json:"reason,omitempty"`
	Why      string   `json:"why,omitempty"`
}

// State reads it.
func (w *Workspace) State() (State, error) {
	s := State{Domain: filepath.Base(w.Dir), History: []Iteration{}}
	err := w.load(stateFile, &s)
	s.Next = max(s.Next, 1)
	return s, err
}

// Cost returns that of all the work that has been done here.
func (w *Workspace) Cost() (c Cost, err error) {
	err = w.load(costFile, &c)
	return c, err
}

// Charge adds to it. Calls must not overlap.
func (w *Workspace) Charge(more Cost) error {
	c, err := w.Cost()
	if err != nil {
		return err
	}
	return w.save(costFile, c.Plus(more))
}

// Plus adds two costs.
func (c Cost) Plus(more Cost) Cost {
	return Cost{c.Runs + more.Runs, c.Tokens + more.Tokens, c.USD + more.USD}
}

// candidate is an iteration's proposal. The active skills are not touched until it has won, so there is never anything to roll back.
type candidate struct {
	Proposal *proposal.Proposal `json:"proposal"`
	Contents skill.Contents     `json:"contents,omitempty"`
	Dir      string             `json:"dir,omitempty"`
	Against  string             `json:"against"` // the BestOf that it was made for
	Key      string             `json:"key,omitempty"`
	Outcome  Iteration          `json:"outcome"`
}

func candidateFile(n int) string { return fmt.Sprintf("%s/proposals/iter-%02d.json", runsDir, n) }

// candidate returns nil if an iteration has none, or only one of WikiSkill's.
func (w *Workspace) candidate(n int) (*candidate, error) {
	c := &candidate{}
	if err := w.load(candidateFile(n), c); err != nil || c.Proposal == nil {
		return nil, err
	}
	c.Proposal.Contents, c.Proposal.Library = c.Contents, c.Contents
	for _, name := range skill.Paths(c.Proposal.Base, c.Proposal.Files) { // a workspace may come from anyone
		if !filepath.IsLocal(c.Dir) || !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%s is damaged; delete it", w.path(candidateFile(n)))
		}
	}
	return c, nil
}

func (i Iteration) String() string {
	verdict := map[bool]string{true: "kept", false: "rolled back"}[i.Accepted]
	if i.Proposal == "no_action" {
		return fmt.Sprintf("%d: no change: %s", i.Number, cmp.Or(i.Why, i.Reason))
	} else if i.Why == "" && i.Val != nil {
		i.Why = fmt.Sprintf("it scored %v on validation", *i.Val)
	}
	return fmt.Sprintf("%d: %s, %s: %s", i.Number, i.Proposal, verdict, i.Why)
}
