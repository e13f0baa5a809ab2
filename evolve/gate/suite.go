package gate

import (
	"context"
	"errors"
	"fmt"

	"skillclaw/fs/skill"
)

// Suite runs an agent on graded tasks with one version of a skill, or with none for nil.
type Suite func(ctx context.Context, files skill.Tree, blobs skill.Blobs) (passed, tasks int, _ error)

// ErrNoRunner is a Suite's answer on a worker that may not run agents.
var ErrNoRunner = errors.New("the skill has a task suite, and this worker has no agent to run it; set evolve.suite_agent")

// graded wants more tasks passed than with the current version. A merge or a repair, which teaches nothing new, needs only as many.
func graded(ctx context.Context, r *review) (string, error) {
	if len(r.holds) > 0 {
		return "not run, since an agent would carry out what a person has yet to read", nil
	}
	was, tasks, err := r.Suite(ctx, r.Base, r)
	if errors.Is(err, ErrNoRunner) {
		r.hold("%v", err)
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("its task suite: %w", err)
	} else if was == tasks && r.Occasion == "" {
		r.hold("the current version passes all %d tasks of the suite, so that can't show a gain", tasks)
	}
	now, _, err := r.Suite(ctx, r.Files, r)
	if err != nil {
		return "", fmt.Errorf("its task suite: %w", err)
	}
	found := fmt.Sprintf("it passes %d of %d tasks, and the current version %d", now, tasks, was)
	if now < was || now == was && r.Occasion == "" && was < tasks {
		return "", Refusal(found)
	}
	return found, nil
}
