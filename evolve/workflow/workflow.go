// Package workflow is the engine that proposes changes in fixed steps, with one question to the model for each.
package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/gate"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/platform/llm"
	"skillclaw/syncd"
)

// Name is this engine's, in proposals and in the log.
const Name = "workflow"

// Engine drafts proposals. It changes nothing.
type Engine struct {
	Model   prompt.Model
	Library skill.Blobs
}

type choice string

// patch is the part of an answer that edits a skill.
type patch struct {
	Edits       []proposal.Edit `json:"edits"`
	Description string          `json:"description" jsonschema:"a new description for the front matter, or empty to keep it"`
}

func (a patch) applyTo(p *proposal.Proposal) error {
	for _, e := range a.Edits {
		if err := p.Apply(e); err != nil {
			return err
		}
	}
	if strings.TrimSpace(a.Description) == "" {
		return nil
	}
	return p.Describe(a.Description)
}

// ask returns what build makes of the model's answer. The gate's objection to a draft is passed on once:
// the next draft is left for the gate to reject, so that it is remembered.
func ask[T any](ctx context.Context, e Engine, name string, m *prompt.Material, form llm.Form[T], ev gate.Evidence, build func(*T, *proposal.Proposal) error) (p *proposal.Proposal, err error) {
	objected := false
	_, err = prompt.Ask(ctx, e.Model, name, m, form, func(answer *T) error {
		p = &proposal.Proposal{Engine: Name, Library: e.Library}
		if err := build(answer, p); err != nil || !p.Changes() || objected {
			return err
		}
		objection := gate.Objection(p, ev)
		objected = objection != nil
		return objection
	})
	return p, err
}

func against(p *proposal.Proposal, s syncd.Skill) {
	p.Skill, p.Version, p.Base, p.Files = s.Name, s.Version, s.Files, s.Files
}

// cite notes the lessons that a proposal rests on, by their numbers in the prompt.
func cite(p *proposal.Proposal, lessons []evidence.Item, numbers []int) error {
	if len(numbers) == 0 {
		return errors.New("it names no lesson")
	}
	var cited []evidence.Item
	for _, n := range numbers {
		if n < 1 || n > len(lessons) {
			return fmt.Errorf("there is no lesson %d", n)
		}
		cited = append(cited, lessons[n-1])
	}
	p.Cite(cited)
	return nil
}

type improvement struct {
	Reason  string `json:"reason" jsonschema:"one sentence for the skill's history: what changes and why"`
	Action  choice `json:"action"`
	Lessons []int  `json:"lessons" jsonschema:"the numbers of all the lessons that the change rests on"`
	patch
}

var improvementForm = llm.NewForm[improvement](llm.OneOf[choice]("improve", "describe", "wait", "skip"))

// Improve decides what some lessons mean for a skill. Record is how its recent sessions went.
func (e Engine) Improve(ctx context.Context, s syncd.Skill, record string, ev gate.Evidence) (*proposal.Proposal, error) {
	var m prompt.Material
	lessons := evidence.List(ev.Lessons)
	if err := e.showSkill(&m, s, lessons); err != nil {
		return nil, err
	}
	m.Frame("lessons", lessons)
	m.Note("%s", record)
	showEarlier(&m, ev.Earlier)
	return ask(ctx, e, "improve", &m, improvementForm, ev, func(a *improvement, p *proposal.Proposal) error {
		if p.Skill, p.Reason, p.Action = s.Name, a.Reason, proposal.Action(a.Action); p.Action == proposal.Skip || p.Action == proposal.Wait {
			return nil
		}
		if p.Action = proposal.Improve; len(a.Edits) == 0 {
			p.Action = proposal.Describe
		}
		against(p, s)
		return errors.Join(cite(p, ev.Lessons, a.Lessons), a.applyTo(p))
	})
}

type creation struct {
	Reason      string `json:"reason" jsonschema:"one sentence for the skill's history: what it is for and why"`
	Action      choice `json:"action"`
	Lessons     []int  `json:"lessons" jsonschema:"the numbers of all the lessons that go into the skill"`
	Name        string `json:"name" jsonschema:"of the new or the existing skill"`
	Description string `json:"description" jsonschema:"of a new skill"`
	Body        string `json:"body" jsonschema:"of a new skill, without front matter"`
}

var creationForm = llm.NewForm[creation](llm.OneOf[choice]("existing", "create", "wait", "skip"))

// Create decides where lessons that no skill was opened for belong: in one of the nearest skills, in a new one, or nowhere.
// checkName says why a new skill can't have a name.
func (e Engine) Create(ctx context.Context, nearest []syncd.Skill, checkName func(string) error, ev gate.Evidence) (*proposal.Proposal, error) {
	var m prompt.Material
	m.Frame("lessons", evidence.List(ev.Lessons))
	if err := e.showNearest(&m, nearest); err != nil {
		return nil, err
	}
	showEarlier(&m, ev.Earlier)
	return ask(ctx, e, "create", &m, creationForm, ev, func(a *creation, p *proposal.Proposal) error {
		if p.Reason, p.Action = a.Reason, proposal.Action(a.Action); p.Action == proposal.Skip || p.Action == proposal.Wait {
			return nil
		}
		if err := cite(p, ev.Lessons, a.Lessons); err != nil {
			return err
		}
		if p.Skill, p.Action = a.Name, proposal.Create; a.Action == "create" {
			return errors.Join(checkName(a.Name), p.Compose(a.Description, a.Body))
		}
		if p.Action = proposal.Refile; !slices.ContainsFunc(nearest, func(s syncd.Skill) bool { return s.Name == a.Name }) {
			return fmt.Errorf("%q is not one of the listed skills", a.Name)
		}
		return nil
	})
}
