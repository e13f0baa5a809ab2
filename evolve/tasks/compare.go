package tasks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"skillclaw/evolve/tasks/suite"
)

// Run runs some tasks once. After an interruption, it goes on where it was.
func (w *Workspace) Run(ctx context.Context, b Bench, tasks suite.Suite, skills Skills) (Results, error) {
	results, err := b.stage(ctx, "run", keeper{w, runsDir + "/unfinished-run"}, tasks, skills)
	if err != nil {
		return nil, err
	}
	return results, w.finish("run")
}

// finish puts the results of a command where they can be read, and where the next will not take them for its own.
func (w *Workspace) finish(command string) error {
	last := w.path(runsDir + "/last-" + command)
	if err := os.RemoveAll(last); err != nil {
		return err
	}
	return os.Rename(w.path(runsDir+"/unfinished-"+command), last)
}

// Side is one of two that are compared.
type Side struct {
	Label  string
	Bench  Bench
	Skills Skills
}

// Comparison is of two sides on the same tasks.
type Comparison struct {
	Sides   [2]string  `json:"sides"`
	Repeats int        `json:"repeats"`
	Tasks   []Pair     `json:"tasks"`
	Rates   [2]float64 `json:"pass_rates"`
	Wins    [2]int     `json:"tasks_won"`
	P       float64    `json:"p_value"`
	Better  string     `json:"better,omitempty"` // the side that is, if P is at most 0.05
}

// Pair is how often each side passed a task.
type Pair struct {
	Task   string `json:"task_id"`
	Passed [2]int `json:"passed"`
}

// SameValidation says why two workspaces can't be compared.
func SameValidation(a, b *Workspace) error {
	hashes := func(w *Workspace) (all []string) {
		for _, t := range w.Suite.Split(suite.Val) {
			all = append(all, t.Hash())
		}
		return slices.Sorted(slices.Values(all))
	}
	if !slices.Equal(hashes(a), hashes(b)) {
		return fmt.Errorf("%s and %s have different validation tasks", a.Dir, b.Dir)
	}
	return nil
}

// Compare runs the validation tasks on each side in turn, so that a model that drifts favours neither.
// The test is on tasks, not runs: repeats of one task tend to end alike, and counting them would overstate the evidence.
func (w *Workspace) Compare(ctx context.Context, sides [2]Side, repeats int) (Comparison, error) {
	const significant = 0.05
	tasks := w.Suite.Split(suite.Val)
	c := Comparison{Sides: [2]string{sides[0].Label, sides[1].Label}, Repeats: repeats, Tasks: make([]Pair, len(tasks))}
	if len(tasks) == 0 {
		return c, errors.New("there is no validation task to compare on")
	}
	for n := range 2 * repeats {
		side, name := sides[n%2], fmt.Sprintf("%c%d", 'a'+n%2, n/2+1)
		results, err := side.Bench.stage(ctx, fmt.Sprintf("%s, round %d", side.Label, n/2+1), keeper{w, runsDir + "/unfinished-compare/" + name}, tasks, side.Skills)
		if err != nil {
			return c, err
		}
		for i, r := range results {
			c.Tasks[i].Task = r.Task
			c.Tasks[i].Passed[n%2] += int(r.Score)
		}
	}
	for side := range sides {
		passed := 0
		for _, pair := range c.Tasks {
			if passed += pair.Passed[side]; pair.Passed[side] > pair.Passed[1-side] {
				c.Wins[side]++
			}
		}
		c.Rates[side] = float64(passed) / float64(repeats*len(tasks))
	}
	if c.P = suite.SignTest(c.Wins[0], c.Wins[1]); c.P <= significant {
		c.Better = c.Sides[slices.Index(c.Wins[:], max(c.Wins[0], c.Wins[1]))]
	}
	return c, w.finish("compare")
}
