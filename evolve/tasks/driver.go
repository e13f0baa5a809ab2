package tasks

import (
	"context"
	"time"

	"skillclaw/evolve/agent"
	"skillclaw/evolve/tasks/runner"
)

// Drive lets the agent that runs the tasks also keep the wiki and propose, for those who have no other model.
// Each run starts afresh, so a later message comes with all that was said before.
func (b Bench) Drive(_ context.Context, job agent.Job, talk func(agent.Say) error) error {
	const mostTurns = 60
	b.Runner.MaxTurns = mostTurns
	said := job.Method
	return talk(func(ctx context.Context, message string) (account string, err error) {
		if deadline, ok := ctx.Deadline(); ok {
			b.Runner.Timeout = time.Until(deadline)
		}
		said += "\n\n" + message
		out, err := b.run(ctx, runner.Job{Prompt: said, Prepare: job.WriteTo}, func(sandbox string) error { return job.ReadBack(sandbox, job.Area) })
		if err == nil && len(out.Session.Turns) > 0 {
			account = out.Session.Turns[len(out.Session.Turns)-1].Response
		}
		return account, err
	})
}
