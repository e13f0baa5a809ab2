package validation

import (
	"errors"
	"strings"

	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// Patch gives p the change that a job of the Python SkillClaw's server asks for. Such a job has no front
// matter and no other files, so those stay as they are in p.Base, and its body is merged with any later edit.
func (j Job) Patch(p *proposal.Proposal) error {
	if (j.Current == nil) != (p.Base == nil) {
		return errors.New("the skill has been made or removed since")
	}
	if j.Current == nil {
		return p.Compose(j.Candidate.Description, j.Candidate.Content)
	}
	doc, err := p.Text(p.Base, skill.Entrypoint)
	if err != nil {
		return err
	}
	lines := func(text string) []byte { return []byte(strings.TrimSpace(text) + "\n") }
	front, body := proposal.Split(doc)
	merged, ok := merge.Text(lines(j.Current.Content), lines(j.Candidate.Content), lines(body))
	if !ok {
		return errors.New("the same part of the skill has been edited since")
	}
	gap := body[:len(body)-len(strings.TrimLeft(body, " \t\n"))]
	if err := p.Write(skill.Entrypoint, front+gap+string(merged)); err != nil || j.Candidate.Description == j.Current.Description {
		return err
	}
	return p.Describe(j.Candidate.Description)
}
