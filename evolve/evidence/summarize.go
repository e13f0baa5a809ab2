package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillclaw/evolve/prompt"
	"skillclaw/platform/llm"
	"skillclaw/proxy/session"
)

// reading is the model's answer for one page.
type reading struct {
	Task     string  `json:"task" jsonschema:"what the user asked for, as a request that stands alone, with nothing that was learned later"`
	Story    string  `json:"story" jsonschema:"what happened, in two or three sentences"`
	Outcome  Outcome `json:"outcome"`
	Steering bool    `json:"steering"`
	Lessons  []claim `json:"lessons"`
}

type claim struct {
	Account
	Proof string `json:"proof"`
}

var readingForm = llm.NewForm[reading](llm.OneOf(Success, Partial, Failure, Unknown), llm.OneOf(OfSkill, OfGap, OfAgent, OfEnvironment))

// Opened returns the skills that a session read, each once.
func Opened(f *session.File) (uses []session.Use) {
	seen := map[string]bool{}
	for _, t := range f.Turns {
		for _, u := range t.Read {
			if u.Name != "" && !seen[u.Name] {
				seen[u.Name], uses = true, append(uses, u)
			}
		}
	}
	return uses
}

// Summarize judges a session, given the finding of its previous part if there is one. For a trivial session it calls no model and returns nil.
func Summarize(ctx context.Context, model prompt.Model, f *session.File, earlier *Finding) (*Summary, error) {
	s := &Summary{}
	if f.Summary != nil { // its member made it
		err := json.Unmarshal(f.Summary, s)
		s.Tidy()
		s.Steering = s.Steering || earlier != nil && earlier.Steering
		return s, err
	}
	var skills []string
	for _, u := range Opened(f) {
		skills = append(skills, u.Name)
	}
	steps := traceOf(f)
	if steps.trivial(len(skills) > 0, f.Part > 1) {
		return nil, nil
	}
	before := ""
	if earlier != nil {
		for _, u := range earlier.Uses {
			skills = append(skills, u.Skill)
		}
		if s.Task, s.Steering = earlier.Task, earlier.Steering; earlier.Task != "" {
			before = "Task: " + earlier.Task + "\n" + earlier.Notes()
		}
	}
	slices.Sort(skills)
	skills = slices.Compact(skills)
	for _, page := range steps.pages() {
		r, err := read(ctx, model, steps, skills, before, page)
		if err != nil {
			return nil, err
		}
		s.Task, s.Story, s.Outcome, s.Steering = r.Task, r.Story, r.Outcome, s.Steering || r.Steering
		for _, c := range r.Lessons {
			confirmed := c.Fix != "" && c.doubt(steps, before+page) == nil && c.Proof != ""
			s.Lessons = append(s.Lessons, Lesson{c.Account, confirmed})
		}
		s.Tidy()
		before = "Task: " + s.Task + "\n" + s.Story
	}
	return s, nil
}

func read(ctx context.Context, model prompt.Model, steps trace, skills []string, before, page string) (reading, error) {
	const mostClaims = 3
	var m prompt.Material
	if len(skills) == 0 {
		m.Note("No skill was opened.")
	} else {
		m.Note("Skills opened: %.2000s", fmt.Sprintf("%q", skills))
	}
	if before != "" {
		m.Note("The record goes on from these notes on what came before it.")
		m.Frame("earlier", session.Clip(before, pageSize/5))
	}
	m.Frame("session", page)
	warned := false
	return prompt.Ask(ctx, model, "summarize", &m, readingForm, func(r *reading) error {
		if strings.TrimSpace(r.Task) == "" {
			return errors.New("the task is empty")
		}
		r.Lessons = r.Lessons[:min(len(r.Lessons), mostClaims)]
		for i := range r.Lessons {
			c := &r.Lessons[i]
			if !slices.Contains(skills, c.Skill) {
				c.Skill = ""
			}
			if c.Skill == "" && c.Fault == OfSkill && len(skills) == 1 {
				c.Skill = skills[0]
			}
			// A second such answer is taken, and its lesson counts as unconfirmed.
			if err := c.doubt(steps, before+page); err != nil && !warned {
				warned = true
				return err
			}
		}
		return nil
	})
}

// doubt says what a claim has that its session does not.
func (c claim) doubt(steps trace, shown string) error {
	if missing := Unfounded(Literals(c.Fix), shown); len(missing) > 0 {
		return fmt.Errorf("a fix has %q, which the record does not", missing)
	}
	if c.Proof != "" && !steps.says(c.Proof) {
		return fmt.Errorf("the proof %q is not, letter for letter, in a prompt or in the result of a tool that succeeded", c.Proof)
	}
	return nil
}
