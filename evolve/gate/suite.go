package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skillclaw/fs/skill"
)

// Suite is some graded tasks that are attached to a skill.
type Suite struct {
	Skill string // the one that is changed, or one that is merged into it
	// Run has an agent do them with one version of a skill, or with none for nil.
	Run func(ctx context.Context, name string, files skill.Tree, blobs skill.Blobs) (passed, tasks int, _ error)
}

// ErrNoRunner is a Suite's answer on a worker that can't run agents.
var ErrNoRunner = errors.New("the skill has a task suite, and this worker can't run it")

// graded wants no suite to do worse than with the current version, and one to do better. A merge or a repair, which teaches nothing new, needs only the first.
func graded(ctx context.Context, r *review) (string, error) {
	if len(r.holds) > 0 {
		return "not run, since an agent would carry out what a person has yet to read", nil
	}
	var found []string
	gained, perfect := r.Occasion != "", true
	for _, s := range r.Suites {
		name, current := r.Skill, r.Base
		for _, source := range r.Merged {
			if source.Name == s.Skill {
				name, current = source.Name, source.Files
			}
		}
		var now int
		was, tasks, err := s.Run(ctx, name, current, r)
		if err == nil {
			now, _, err = s.Run(ctx, r.Skill, r.Files, r)
		}
		if errors.Is(err, ErrNoRunner) {
			r.hold("%v", err)
			return "", nil
		} else if err != nil {
			return "", fmt.Errorf("the task suite of %s: %w", s.Skill, err)
		}
		if found = append(found, fmt.Sprintf("it passes %d of %d tasks, and the current %s %d", now, tasks, name, was)); now < was {
			return "", Refusal(found[len(found)-1])
		}
		gained, perfect = gained || now > was, perfect && was == tasks
	}
	if !gained && !perfect {
		return "", Refusal(strings.Join(found, "; "))
	} else if !gained {
		r.hold("the current version passes every task of its suite, so that can't show a gain")
	}
	return strings.Join(found, "; "), nil
}
