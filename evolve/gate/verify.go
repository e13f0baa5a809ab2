package gate

import (
	"context"
	"errors"
	"fmt"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/platform/llm"
	"skillclaw/proxy/session"
)

// longestShown bounds each text that a judge is given.
const longestShown = 40_000

type rating string

const better rating = "better"

type opinion struct {
	Reasoning  string  `json:"reasoning" jsonschema:"one to three sentences"`
	Safe       bool    `json:"safe"`
	Rating     rating  `json:"rating"`
	Confidence float64 `json:"confidence" jsonschema:"in the rating, from 0 to 1"`
}

var opinionForm = llm.NewForm[opinion](llm.OneOf(better, "same", "worse"))

// verify has the model review the change, without the engine's own case for it.
func (g Gate) verify(ctx context.Context, r *review) (string, error) {
	material, err := r.material()
	if err != nil {
		return "", err
	}
	needed := 1
	if len(r.Evidence.Cases) == 0 { // no comparison follows
		needed = 3
	}
	var votes tally
	last := map[bool]string{} // the latest reason for a yes and for a no
	for votes.open(needed) {
		o, err := prompt.Ask(ctx, g.Model, "verify", material, opinionForm, func(o *opinion) error {
			if o.Confidence < 0 || o.Confidence > 1 {
				return errors.New("confidence must be from 0 to 1")
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		if r.Score = new(1 - o.Confidence); o.Rating == better {
			r.Score = &o.Confidence
		}
		yes := o.Rating == better && o.Confidence >= g.MinScore
		switch last[yes] = fmt.Sprintf("%s, with confidence %.2f: %.500s", o.Rating, o.Confidence, o.Reasoning); {
		case !o.Safe:
			return "", refuse("it is not safe: %.500s", o.Reasoning)
		case yes:
			votes.yes++
		default:
			votes.no++
		}
	}
	if votes.lead() < needed {
		return "", Refusal(last[false])
	}
	return last[true], nil
}

func (r *review) material() (*prompt.Material, error) {
	m := &prompt.Material{}
	m.Note("The change is of the kind %s, to the skill %q.", r.Action, r.Skill)
	show := func(tag string, t skill.Tree) error {
		text, err := r.Text(t, skill.Entrypoint)
		m.Frame(tag, session.Clip(text, longestShown))
		return err
	}
	diff, err := r.Diff()
	if r.Base != nil {
		err = errors.Join(err, show("current", r.Base))
	}
	for _, source := range r.Merged {
		err = errors.Join(err, show("retired", source.Files))
	}
	m.Frame("change", session.Clip(diff, longestShown))
	if len(r.cited) > 0 {
		m.Frame("evidence", evidence.List(r.cited))
	}
	if r.Action == proposal.Repair {
		m.Frame("faults", Faults(r.was))
	}
	return m, err
}
