// Package gate decides whether a proposal may be published. Its stages run from cheap to dear:
// structure, safety, grounding in evidence, a verifier, and a blind comparison with the current version.
package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/platform/llm"
)

// Refusal is a stage's reason to reject a proposal. Any other error is a failure to tell.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Evidence is what a proposal is judged on.
type Evidence struct {
	Lessons []evidence.Item // all that its engine read
	Latest  time.Time       // of any session on its subject
	Seen    string          // the traces and patterns that its engine was shown too
	Cases   []Case
	Suites  []Suite
	Earlier []*proposal.Proposal // on the same subject
}

// Gate has the settings of the stages that need a model.
type Gate struct {
	Model      prompt.Model
	NoVerifier bool
	MinScore   float64 // the least confidence at which the verifier's yes counts
	Validated  bool    // members compare the versions, each with a model of their own
}

// stage returns what it found. It fails with a Refusal.
type stage struct {
	name string
	run  func(context.Context, *review) (string, error)
}

var (
	structureStage = stage{"structure", structure}
	safetyStage    = stage{"safety", safety}
	groundingStage = stage{"grounding", grounding}
	memoryStage    = stage{"memory", memory}
)

// Judge gives a proposal its checks and its verdict.
func (g Gate) Judge(ctx context.Context, p *proposal.Proposal, e Evidence) error {
	stages := []stage{structureStage, safetyStage}
	// A person reads every resolution, and another server's job comes with no lessons.
	if p.Action != proposal.Resolve && p.Job == "" {
		stages = append(stages, groundingStage, memoryStage)
		if !g.NoVerifier {
			stages = append(stages, stage{"verifier", g.verify})
		}
		if !g.Validated && len(e.Cases) > 0 && e.Suites == nil {
			stages = append(stages, stage{"comparison", g.compare})
		}
	}
	if e.Suites != nil && p.Action != proposal.Resolve {
		stages = append(stages, stage{"suite", graded})
	}
	r, err := pass(ctx, p, e, stages...)
	if err != nil || p.Status == proposal.Rejected {
		return err
	}
	if len(e.Cases) == 0 && p.Job == "" && (g.Validated || g.NoVerifier && e.Suites == nil) {
		r.hold("there is no session to replay it on")
	}
	switch {
	case len(r.holds) > 0:
		p.Verdict = proposal.Verdict{Status: proposal.Held, Why: strings.Join(r.holds, "; ")}
	case g.Validated || p.Job != "":
		p.Status = proposal.Validating
	default:
		p.Status = proposal.Accepted
	}
	return nil
}

// pass takes a proposal through some stages, until one rejects it.
func pass(ctx context.Context, p *proposal.Proposal, e Evidence, stages ...stage) (*review, error) {
	r, err := newReview(p, e)
	if err != nil {
		return nil, err
	}
	for _, s := range stages {
		found, err := s.run(ctx, r)
		if errors.As(err, new(Refusal)) || errors.Is(err, llm.ErrUnusable) {
			p.Checks = append(p.Checks, proposal.Check{Stage: s.name, Detail: err.Error()})
			p.Verdict = proposal.Verdict{Status: proposal.Rejected, Why: s.name + ": " + err.Error()}
			break
		} else if err != nil {
			return nil, err
		}
		p.Checks = append(p.Checks, proposal.Check{Stage: s.name, Passed: true, Detail: found})
	}
	return r, nil
}

// Screen is the gate for a change that graded tasks will judge, outside the library. It rejects one that is unsound, harmful or has been tried.
func Screen(p *proposal.Proposal, earlier []*proposal.Proposal) error {
	_, err := pass(context.Background(), p, Evidence{Earlier: earlier}, structureStage, safetyStage, memoryStage)
	return err
}

// Objection returns what an engine could mend in a draft before it is judged. It tells nothing of safety,
// so that no engine learns to get around that.
func Objection(p *proposal.Proposal, e Evidence) error {
	r, err := newReview(p, e)
	for _, s := range []stage{structureStage, groundingStage} {
		if err == nil && (s.name != groundingStage.name || p.Cited != nil || p.Occasion != "") {
			_, err = s.run(context.Background(), r)
		}
	}
	return err
}
