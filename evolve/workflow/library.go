package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skillclaw/evolve/gate"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/platform/llm"
	"skillclaw/proxy/session"
	"skillclaw/syncd"
	"skillclaw/syncd/merge"
)

// These proposals come from the library itself, and need no session.

type amendment struct {
	Reason string `json:"reason" jsonschema:"one sentence for the skill's history"`
	Action choice `json:"action"`
	patch
}

var (
	mergeForm   = llm.NewForm[amendment](llm.OneOf[choice]("merge", "skip"))
	repairForm  = llm.NewForm[amendment](llm.OneOf[choice]("repair", "skip"))
	mediateForm = llm.NewForm[amendment](llm.OneOf[choice]("combine", "skip"))
)

// amend has the model edit a draft, or decline.
func (e Engine) amend(ctx context.Context, name string, m *prompt.Material, form llm.Form[amendment], draft proposal.Proposal) (*proposal.Proposal, error) {
	return ask(ctx, e, name, m, form, gate.Evidence{}, func(a *amendment, p *proposal.Proposal) error {
		if a.Action == "skip" {
			*p = declined(draft, a.Reason)
			return nil
		}
		*p = draft
		p.Reason = a.Reason
		return a.applyTo(p)
	})
}

func declined(draft proposal.Proposal, reason string) proposal.Proposal {
	return proposal.Proposal{Engine: draft.Engine, Action: proposal.Skip, Skill: draft.Skill, Occasion: draft.Occasion, Reason: reason}
}

// Merge proposes to fold one skill into another. The files are joined here, so the model can't lose one.
func (e Engine) Merge(ctx context.Context, occasion string, kept, other syncd.Skill) (*proposal.Proposal, error) {
	draft := proposal.Proposal{Engine: "dedupe", Action: proposal.Merge, Occasion: occasion, Library: e.Library, Merged: []proposal.Source{{Name: other.Name, Files: other.Files}}}
	against(&draft, kept)
	for _, f := range other.Files {
		switch have := kept.Files.Get(f.Path); {
		case f.Path == skill.Entrypoint && max(f.Size, have.Size) > longestDocument:
			return new(declined(draft, "it and "+other.Name+" are too long to merge")), nil
		case f.Path == skill.Entrypoint:
		case have.Exists() && have.Hash != f.Hash: // whatever runs it by the old name must get the same file
			return new(declined(draft, fmt.Sprintf("it and %s each have their own %s", other.Name, f.Path))), nil
		default:
			f.Exec = f.Exec || have.Exec
			draft.Files = draft.Files.With(f.Path, f)
		}
	}
	var m prompt.Material
	if err := errors.Join(e.showDocument(&m, "kept", kept, longestDocument), e.showDocument(&m, "other", other, longestDocument)); err != nil {
		return nil, err
	}
	return e.amend(ctx, "merge", &m, mergeForm, draft)
}

// Repair proposes to mend a skill's faults of form.
func (e Engine) Repair(ctx context.Context, occasion string, s syncd.Skill, findings []lint.Finding) (*proposal.Proposal, error) {
	draft := proposal.Proposal{Engine: Name, Action: proposal.Repair, Occasion: occasion, Library: e.Library}
	against(&draft, s)
	var m prompt.Material
	if err := e.showDocument(&m, "skill", s, longestDocument); err != nil {
		return nil, err
	}
	m.Frame("faults", gate.Faults(findings))
	return e.amend(ctx, "repair", &m, repairForm, draft)
}

// Mediate proposes a version that has both sides of a conflict. The files that merge by themselves are not left to the model.
func (e Engine) Mediate(ctx context.Context, occasion string, d syncd.Dispute) (*proposal.Proposal, error) {
	draft := proposal.Proposal{Engine: syncd.Mediator, Action: proposal.Resolve, Occasion: occasion, Library: e.Library, Settles: d.Mine}
	against(&draft, syncd.Skill{Name: d.Skill, Version: d.Version, Files: d.Theirs})
	var m prompt.Material
	for _, path := range skill.Changed(d.Base, d.Mine) {
		base, mine, theirs := d.Base.Get(path), d.Mine.Get(path), d.Theirs.Get(path)
		merged, err := merge.File(base, mine, theirs, &draft)
		if err == nil {
			draft.Files = draft.Files.With(path, merged)
			continue
		} else if !errors.As(err, new(merge.Conflict)) {
			return nil, err
		}
		text, err := draft.Text(d.Theirs, path)
		if err == nil && (!mine.Exists() || !theirs.Exists() || !merge.IsText([]byte(text)) || m.Len()+len(text) > longestDocument) {
			return new(declined(draft, path+" can't be combined")), nil
		}
		m.Note("The file %q, with the first change in it:", path)
		m.Frame("file", text)
		for i, side := range []skill.File{theirs, mine} {
			var diff strings.Builder
			err = errors.Join(err, merge.Unified(&diff, e.Library, "base", "changed", skill.Tree{}.With(path, base), skill.Tree{side}))
			m.Frame([]string{"first-change", "second-change"}[i], session.Clip(diff.String(), otherFiles))
		}
		if err != nil {
			return nil, err
		}
	}
	return e.amend(ctx, "mediate", &m, mediateForm, draft)
}
