package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillclaw/evolve/proposal"
	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/platform/idle"
	"skillclaw/syncd"
)

// Name is this engine's, in proposals and in the log.
const Name = "agent"

const skillsDir = "skills"

// ErrBroken means that an agent left something that is no skill. None of its work counts then.
var ErrBroken = errors.New("the agent left a broken skill")

// Brief is what an agent is asked to improve.
type Brief struct {
	Engine, Prompt string
	Message        string
	Skills         []syncd.Skill
	Single         bool                           // it may change one skill at most
	CheckName      func(string) error             // says why a new skill can't have a name
	Vet            func(*proposal.Proposal) error // completes a draft, and says what its author should mend
}

// Propose puts some skills in a workspace, has the agent work there, and returns a proposal for each that differs afterwards.
// If none does, the one proposal is to wait.
func (a Agent) Propose(ctx context.Context, w *Workspace, b Brief) ([]*proposal.Proposal, error) {
	for _, s := range b.Skills {
		w.AddTree(skillsDir+"/"+s.Name, s.Files)
	}
	account, err := a.Do(ctx, Job{Name: b.Prompt, Message: b.Message, Workspace: w, Area: skillsDir, Check: func() error {
		drafts, err := b.difference(w)
		for _, p := range drafts {
			if fault := b.Vet(p); fault != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", p.Skill, fault))
			}
		}
		return err
	}})
	if err != nil {
		return nil, err
	}
	drafts, err := b.difference(w)
	if len(drafts) == 0 && err == nil {
		drafts = append(drafts, &proposal.Proposal{Engine: b.Engine, Action: proposal.Wait})
	}
	for _, p := range drafts {
		if p.Reason = cmp.Or(strings.TrimSpace(account), "the agent gave no reason"); p.Changes() {
			_ = b.Vet(p) // what is still wrong is for the gate to reject, so that it is remembered
		}
	}
	return drafts, err
}

func (b Brief) difference(w *Workspace) (drafts []*proposal.Proposal, _ error) {
	was := map[string]syncd.Skill{}
	for _, f := range w.Under(skillsDir) {
		if name, _, inFolder := strings.Cut(f.Path, "/"); inFolder {
			was[name] = syncd.Skill{Name: name}
		}
	}
	for _, s := range b.Skills {
		was[s.Name] = s
	}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		s, now := was[name], w.Under(skillsDir+"/"+name)
		if now.Equal(s.Files) {
			continue
		}
		p := &proposal.Proposal{Engine: b.Engine, Action: proposal.Improve, Skill: name, Version: s.Version, Base: s.Files, Files: s.Files, Library: w.Library}
		err := take(p, w, now)
		if s.Files == nil && err == nil {
			p.Action, err = proposal.Create, cmp.Or(skill.CheckName(name), b.CheckName(name))
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %s: %w", ErrBroken, name, err)
		}
		if !p.Files.Equal(p.Base) {
			drafts = append(drafts, p)
		}
	}
	if b.Single && len(drafts) > 1 {
		return nil, fmt.Errorf("%w: it changed %d, and may change only one", ErrBroken, len(drafts))
	}
	return drafts, nil
}

// pythonNotes are where a method written for the Python SkillClaw keeps its evidence, which is not for every agent to read.
var pythonNotes = idle.Pattern(`^history/v\d+(_evidence)?\.md$`)

// take gives a proposal the changes that a folder would sync.
func take(p *proposal.Proposal, w *Workspace, now skill.Tree) (err error) {
	texts := map[string][]byte{}
	for _, f := range now {
		if texts[f.Path], err = w.Blob(f.Hash); err != nil {
			return err
		}
	}
	texts = folder.Synced(texts)
	for _, name := range skill.Changed(p.Base, now) {
		text, synced := texts[name]
		switch f := now.Get(name); {
		case !f.Exists():
			p.Files = p.Files.With(name, f)
		case synced && (p.Base.Get(name).Exists() || !pythonNotes().MatchString(name)):
			p.Files = p.Files.With(name, f)
			if err := p.Write(name, string(text)); err != nil {
				return err
			}
		}
	}
	if !p.Files.Get(skill.Entrypoint).Exists() {
		return errors.New("it has no " + skill.Entrypoint)
	}
	_, err = skill.ReadHeader(p.Files, p)
	return cmp.Or(err, p.Files.Check())
}
