package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillclaw/evolve/tasks/suite/python"
)

// A Grade is the mark for one run of a task.
type Grade struct {
	Score float64 // 0 or 1
	Why   string  // for a failure, what was found and what was expected; it gives the answer away
}

// A fault is something that the agent did or left undone, so it scores 0. Any other error is ours.
type fault string

func (f fault) Error() string { return string(f) }

// Grade marks the sandbox. An error means that it could not tell, and is never a 0.
func (g Grader) Grade(ctx context.Context, sandbox string) (Grade, error) {
	return g.gradeWithin(ctx, sandbox, scriptLimit)
}

func (g Grader) gradeWithin(ctx context.Context, sandbox string, limit time.Duration) (Grade, error) {
	r, err := g.rule()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return Grade{}, err
	}
	var text, remark string
	if r.kind == codeStdout {
		text, remark, err = scriptOutput(ctx, sandbox, r.file, limit)
	} else {
		text, err = readDeliverable(sandbox, r.file)
	}
	if f, ok := errors.AsType[fault](err); ok {
		return r.fail(r.file + " " + string(f)), nil
	}
	if err != nil {
		return Grade{}, err
	}
	grade := r.judge(text)
	if grade.Score == 0 {
		grade.Why += remark
	}
	return grade, nil
}

// judge marks the text of a deliverable, or what a script printed.
func (r rule) judge(text string) Grade {
	switch r.kind {
	case contains:
		if strings.Contains(text, python.Str(r.want)) {
			return Grade{Score: 1}
		}
		return r.fail(r.file + " holds " + quote(text))
	case jsonField:
		return r.judgeField(text)
	case codeStdout:
		return r.compare(r.file+" printed", text)
	}
	return r.compare(r.file+" holds", text)
}

func (r rule) judgeField(text string) Grade {
	v, err := python.Loads(text)
	if err != nil {
		return r.fail(fmt.Sprintf("%s is not JSON (%v): it holds %s", r.file, err, quote(text)))
	}
	for _, key := range r.path {
		var ok bool
		if v, ok = python.Item(v, key); !ok {
			return r.fail(fmt.Sprintf("%s has nothing at that path: it holds %s", r.file, quote(text)))
		}
	}
	return r.compare(r.file+" has the value", v)
}

func (r rule) compare(lead string, found python.Value) Grade {
	got, want := normalize(found), normalize(r.want)
	if got == want {
		return Grade{Score: 1}
	}
	grade := r.fail(lead + " " + quote(python.Str(found)))
	switch {
	case python.Squeeze(python.Str(found)) == python.Squeeze(python.Str(r.want)):
		grade.Why += " A zero, false, null or empty value counts as no text at all."
	case len(quote(python.Str(found))) > maxQuote || len(quote(python.Str(r.want))) > maxQuote:
		grade.Why += firstDifference(got, want)
	}
	return grade
}

// normalize is WikiSkill's, in which every false value is the empty text.
func normalize(v python.Value) string {
	if !python.Truth(v) {
		return ""
	}
	return python.Squeeze(python.Str(v))
}
