// Package prm scores the turns of sessions with a model, so that they can serve as training data.
package prm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skillclaw/evolve/prompt"
	"skillclaw/platform/llm"
	"skillclaw/proxy/session"
)

const (
	votes       = 3
	longestText = 4000
)

type rating string

type vote struct {
	Reasoning string `json:"reasoning" jsonschema:"one sentence"`
	Rating    rating `json:"rating"`
}

var form = llm.NewForm[vote](llm.OneOf[rating]("good", "unclear", "bad"))

// Score returns 1 or -1 if most of three votes say that a turn was good or bad, and otherwise 0.
func Score(ctx context.Context, model prompt.Model, asked string, t *session.Turn, next string) (float64, error) {
	step, followed := []string{t.Response}, []string{}
	for _, c := range t.Calls {
		step = append(step, "Call: "+c.Function.Name+" "+c.Function.Arguments)
	}
	for _, r := range t.Results {
		followed = append(followed, fmt.Sprintf("Result (failed: %t): %s", r.Failed, session.Clip(r.Content, longestText/2)))
	}
	if next != "" {
		followed = append(followed, "The user: "+next)
	}
	var m prompt.Material
	m.Frame("asked", session.Clip(asked, longestText))
	m.Frame("step", session.Clip(strings.Join(step, "\n"), longestText))
	m.Frame("followed", session.Clip(strings.Join(followed, "\n"), longestText))
	count := map[rating]int{}
	for range votes {
		v, err := prompt.Ask(ctx, model, "score", &m, form, nil)
		if err != nil && !errors.Is(err, llm.ErrUnusable) {
			return 0, err
		}
		if count[v.Rating]++; count[v.Rating] > votes/2 { // the last vote could not change it
			return map[rating]float64{"good": 1, "bad": -1}[v.Rating], nil
		}
	}
	return 0, nil
}
