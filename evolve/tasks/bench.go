package tasks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/evolve/tasks/runner"
	"skillclaw/evolve/tasks/suite"
	"skillclaw/fs/skill"
	"skillclaw/proxy/session"
)

// Bench runs tasks, and grades them.
type Bench struct {
	Runner runner.Runner
	Jobs   int                                     // runs at once
	Hidden []string                                // the paths that have answers, or a wiki
	Spent  func(Cost)                              // optional; it hears of every run, failed ones too
	Done   func(stage string, r Result, n, of int) // optional; it hears of every result that is new
}

// Cost is what some work took.
type Cost struct {
	Runs   int     `json:"agent_runs"`
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd"` // as far as the agents say
}

// Result is one run of one task. Its first fields are WikiSkill's.
type Result struct {
	Task     string  `json:"task_id"`
	Split    string  `json:"split"`
	Title    string  `json:"title"`
	Score    float64 `json:"score"`
	Model    string  `json:"model"`
	ExitCode int     `json:"exit_code"`
	Seconds  float64 `json:"duration_s"`

	Why string `json:"why,omitempty"` // it failed
	Key string `json:"key"`           // of the task, the skills and the agent

	trace *session.File
}

// Results are in the order of their tasks.
type Results []Result

// Passed counts those that did.
func (results Results) Passed() (n int) {
	for _, r := range results {
		n += int(r.Score)
	}
	return n
}

// Mean is rounded as WikiSkill's is.
func (results Results) Mean() float64 {
	return math.Round(1e4*float64(results.Passed())/float64(max(len(results), 1))) / 1e4
}

// key changes with anything that bears on the tasks' results.
func (b Bench) key(skills Skills, tasks ...suite.Task) string {
	all := fmt.Appendln(nil, b.Runner.Agent, b.Runner.Program, b.Runner.Model, b.Runner.Provider, b.Runner.MaxTurns, b.Runner.Timeout)
	for _, name := range skills.Names() {
		all = fmt.Appendln(all, name, skills.Trees[name].Hash())
	}
	for _, t := range tasks {
		all = fmt.Appendln(all, t.Hash())
	}
	return fmt.Sprintf("%.16s", skill.Sum(all))
}

// run gives the agent a second try if it crashes, and grades no crash.
func (b Bench) run(ctx context.Context, job runner.Job, finish func(sandbox string) error) (out runner.Result, err error) {
	job.Hidden = b.Hidden
	for range 2 {
		if out, err = b.Runner.Run(ctx, job, finish); b.Spent != nil {
			b.Spent(Cost{1, out.Tokens, out.CostUSD})
		}
		if err == nil || ctx.Err() != nil || errors.Is(err, runner.ErrTimeout) || errors.Is(err, runner.ErrPeeked) {
			break
		}
	}
	return out, err
}

func (b Bench) attempt(ctx context.Context, t suite.Task, skills Skills) (Result, error) {
	var grade suite.Grade
	job := runner.Job{Prompt: t.Prompt, Files: t.Sandbox, Skills: skills.Trees, Blobs: skills.Blobs}
	out, err := b.run(ctx, job, func(sandbox string) (err error) {
		grade, err = t.Grader.Grade(ctx, sandbox)
		return err
	})
	// A skill may be what keeps an agent busy, or sends it to look for the answers. One that never got going says nothing of it.
	wasAtWork := out.Session != nil && slices.ContainsFunc(out.Session.Turns, func(t session.Turn) bool { return len(t.Calls) > 0 })
	if errors.Is(err, runner.ErrPeeked) || errors.Is(err, runner.ErrTimeout) && wasAtWork {
		grade, err = suite.Grade{Why: err.Error()}, nil
	} else if err != nil {
		return Result{}, fmt.Errorf("task %s has no score: %w", t.ID, err)
	}
	return Result{t.ID, t.Split, t.Title, grade.Score, out.Model, out.ExitCode, out.Duration.Round(time.Millisecond).Seconds(), grade.Why, b.key(skills, t), out.Session}, nil
}

// A keeper has the results of one stage, so that it can go on after an interruption. The zero keeper keeps nothing.
type keeper struct {
	*Workspace
	dir string
}

func (k keeper) get(t suite.Task, key string) (r Result, ok bool) {
	name := k.dir + "/" + t.ID
	ok = k.Workspace != nil && k.load(name+".meta.json", &r) == nil && r.Key == key && k.load(name+".jsonl", &r.trace) == nil
	return r, ok
}

func (k keeper) put(r Result) error {
	if k.Workspace == nil {
		return nil
	}
	trace, err := json.Marshal(r.trace)
	if err == nil {
		err = k.write(k.dir+"/"+r.Task+".jsonl", append(trace, '\n'))
	}
	if err != nil {
		return err
	}
	return k.save(k.dir+"/"+r.Task+".meta.json", r)
}

// Grade runs each task once. It keeps nothing.
func (b Bench) Grade(ctx context.Context, tasks suite.Suite, skills Skills) (Results, error) {
	return b.stage(ctx, "", keeper{}, tasks, skills)
}

// stage runs the tasks that have no result yet. After a failure it lets the runs under way end, since they are paid for.
func (b Bench) stage(ctx context.Context, name string, kept keeper, tasks suite.Suite, skills Skills) (Results, error) {
	results, done := make(Results, len(tasks)), 0
	var mu sync.Mutex
	lanes, failed := errgroup.WithContext(ctx)
	lanes.SetLimit(max(b.Jobs, 1))
	for i, t := range tasks {
		lanes.Go(func() (err error) {
			r, had := kept.get(t, b.key(skills, t))
			if err = failed.Err(); !had && err == nil {
				if r, err = b.attempt(ctx, t, skills); err == nil {
					err = kept.put(r)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if results[i], done = r, done+1; err == nil && !had && b.Done != nil {
				b.Done(name, r, done, len(tasks))
			}
			return err
		})
	}
	return results, lanes.Wait()
}
