package gate

import (
	"context"
	"fmt"
	"strings"

	"skillclaw/cache/search"
	"skillclaw/evolve/evidence"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/platform/idle"
)

var homePath = idle.Pattern(`(?:/home/|/Users/|:\\Users\\)[\w.-]+`)

// grounding refuses a change that its evidence does not bear.
func grounding(_ context.Context, r *review) (string, error) {
	var tasks, taught strings.Builder
	for _, item := range r.cited {
		fmt.Fprintln(&tasks, item.From.Task)
		fmt.Fprintln(&taught, item.Problem, item.Fix)
	}
	known := r.before + r.taken + r.Skill + "\n"
	// Whole files are read, since only they show which of the new lines are code.
	var claimed []string
	founded := known + tasks.String() + taught.String() + r.Seen
	for _, path := range skill.Changed(r.Base, r.Files) {
		text, err := r.Text(r.Files, path)
		if err != nil {
			return "", err
		}
		if founded += "\n" + path; runnable(r.Files.Get(path), text) { // it is new work, which a person reads
			founded += "\n" + text
		} else if r.Action != proposal.Merge || path == skill.Entrypoint {
			claimed = append(claimed, evidence.Literals(text)...)
		}
	}
	if missing := evidence.Unfounded(claimed, founded); len(missing) > 0 {
		return "", refuse("neither the skill nor the lessons that it cites have %.100q", missing[:min(len(missing), 8)])
	}
	added := strings.Join(r.added, "\n")
	if own := evidence.Unfounded(homePath().FindAllString(added, -1), known); len(own) > 0 {
		return "", refuse("it names one person's directory, %s", own[0])
	}
	if r.Occasion != "" { // it rests on the library itself
		return "", nil
	}
	strength := evidence.Strength(r.cited)
	if strength < evidence.Enough {
		return "", refuse("the lessons that it cites are too weak to change a skill")
	}
	if r.Action != proposal.Describe && added != "" && !saysAny(added, taught.String(), r.removed, tasks.String()) {
		return "", refuse("it only repeats the task, and says nothing that the lessons teach")
	}
	return fmt.Sprintf("evidence of weight %.1f", strength), nil
}

// saysAny reports whether the new lines have a word of the lessons that the old ones lack, and are more than the task's words.
func saysAny(added, taught string, removed []string, tasks string) bool {
	lesson, old, task := search.Stems(taught), search.Stems(strings.Join(removed, "\n")), search.Stems(tasks)
	var fresh, teaches, beyondTask bool
	for stem := range search.Stems(added) {
		if !old[stem] {
			fresh, teaches, beyondTask = true, teaches || lesson[stem], beyondTask || !task[stem]
		}
	}
	// A correction in place may be a single character, or a value that the user gave with the task.
	return teaches && beyondTask || len(removed) > 0 && (teaches || !fresh)
}
