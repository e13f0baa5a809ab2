// Package proposal defines the one thing that an engine makes: a patch against a version of a skill, with its evidence.
package proposal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillclaw/evolve/evidence"
	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
	"skillclaw/syncd/merge"
)

// Action is what a proposal does. The first four names are the Python SkillClaw's.
type Action string

// The actions.
const (
	Improve  Action = "improve_skill"
	Describe Action = "optimize_description"
	Create   Action = "create_skill"
	Merge    Action = "merge"
	Repair   Action = "repair_skill"
	Resolve  Action = "resolve_conflict"
	Undo     Action = "rollback" // by probation, which needs no gate
	Refile   Action = "refile"   // the lessons are for an existing skill
	Skip     Action = "skip"
	Wait     Action = "wait"
)

// Status is how far a proposal has got.
type Status string

// The statuses. A proposal is open while it has one of the first three.
const (
	Held       Status = "held" // for a person
	Validating Status = "validating"
	Accepted   Status = "accepted"
	Published  Status = "published"
	Rejected   Status = "rejected"
	Outdated   Status = "outdated" // the skill moved on, or nobody decided in time
	Undone     Status = "undone"
	Noted      Status = "noted" // it changes no skill
)

// Open reports whether something is still to become of a proposal.
func (s Status) Open() bool { return s == Held || s == Validating || s == Accepted }

// Verdict is the latest decision on a proposal.
type Verdict struct {
	Status Status `json:"status"`
	By     string `json:"by,omitempty"` // the person, if one decided
	Why    string `json:"why,omitempty"`
}

// WhyForEngines leaves out what the safety checks have found, so that no engine learns to get around them.
func (v Verdict) WhyForEngines() string {
	if v.By == "" && (v.Status == Held || strings.HasPrefix(v.Why, "safety:")) {
		return "it is not for an engine to decide"
	}
	return v.Why
}

// Check is one stage of the gate, and what it found.
type Check struct {
	Stage  string `json:"stage"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail,omitempty"`
}

// Source is a skill that a merge retires.
type Source struct {
	Name  string     `json:"name"`
	Files skill.Tree `json:"files"`
}

// Proposal is a change to a skill, or the decision to make none.
type Proposal struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Engine string    `json:"engine"`
	Action Action    `json:"action"`
	Reason string    `json:"reason"`

	Skill   string     `json:"skill,omitempty"`
	Version int        `json:"version,omitempty"` // of Base
	Base    skill.Tree `json:"base,omitempty"`
	Files   skill.Tree `json:"files,omitempty"`
	Merged  []Source   `json:"merged,omitempty"`
	Settles skill.Tree `json:"settles,omitempty"` // this machine's side of a conflict

	Read     []string `json:"read,omitempty"`     // the lessons that the engine was given
	Cited    []string `json:"cited,omitempty"`    // those that it rests on
	Sessions []string `json:"sessions,omitempty"` // theirs, by name
	Cases    []string `json:"cases,omitempty"`    // the findings to replay it on
	Occasion string   `json:"occasion,omitempty"` // what it answers, if not lessons; each is answered once
	Print    string   `json:"print,omitempty"`    // equal for equal changes
	Job      string   `json:"job,omitempty"`      // of validation

	Checks []Check  `json:"checks,omitempty"`
	Score  *float64 `json:"score,omitempty"` // the verifier's belief that it is better
	Verdict

	Contents skill.Contents `json:"-"` // the files that the library may lack
	Library  skill.Blobs    `json:"-"`
}

// Stamp gives a draft its ID and time, and makes its reason one short line.
func (p *Proposal) Stamp(id string) {
	const longestReason = 300
	p.ID, p.Time = id, time.Now().UTC()
	p.Reason = fmt.Sprintf("%.*s", longestReason, strings.Join(strings.Fields(secret.Redact(p.Reason)), " "))
}

// Cite says which lessons the proposal rests on.
func (p *Proposal) Cite(lessons []evidence.Item) {
	p.Cited, p.Sessions = nil, nil
	for _, item := range lessons {
		p.Cited, p.Sessions = append(p.Cited, item.ID), append(p.Sessions, item.From.Session)
	}
	slices.Sort(p.Sessions)
	p.Sessions = slices.Compact(p.Sessions)
}

// Changes reports whether the proposal has a patch.
func (p *Proposal) Changes() bool { return p.Files != nil }

// Retires names the skills that a merge takes in.
func (p *Proposal) Retires() (names []string) {
	for _, source := range p.Merged {
		names = append(names, source.Name)
	}
	return names
}

// Blob returns a file of either side.
func (p *Proposal) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := p.Contents[hash]; ok {
		return data, nil
	}
	return p.Library.Blob(hash)
}

// PutBlob keeps a new file.
func (p *Proposal) PutBlob(data []byte) (skill.Hash, error) {
	if p.Contents == nil {
		p.Contents = skill.Contents{}
	}
	return p.Contents.PutBlob(data)
}

// Text returns a file of a tree, or "" if there is no such file.
func (p *Proposal) Text(t skill.Tree, path string) (string, error) {
	if !t.Get(path).Exists() {
		return "", nil
	}
	data, err := p.Blob(t.Get(path).Hash)
	return string(data), err
}

// Own lists the files that must be kept with the proposal for anyone to show and apply it.
func (p *Proposal) Own() (files []skill.File) {
	for _, path := range append(skill.Changed(p.Base, p.Files), skill.Entrypoint) {
		for _, f := range []skill.File{p.Base.Get(path), p.Files.Get(path)} {
			inherited := path != skill.Entrypoint && slices.ContainsFunc(p.Merged, func(s Source) bool { return s.Files.Get(path) == f })
			if f.Exists() && !inherited && !slices.Contains(files, f) {
				files = append(files, f)
			}
		}
	}
	return files
}

// Diff shows the patch.
func (p *Proposal) Diff() (string, error) {
	var out strings.Builder
	err := merge.Unified(&out, p, fmt.Sprint("v", p.Version), "proposed", p.Base, p.Files)
	return out.String(), err
}

// Lines returns the lines that the patch adds and removes, in its text files, but for blank ones.
func (p *Proposal) Lines() (added, removed []string, err error) {
	for _, path := range skill.Changed(p.Base, p.Files) {
		old, oldErr := p.Text(p.Base, path)
		next, nextErr := p.Text(p.Files, path)
		if oldErr != nil || nextErr != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, cmp.Or(oldErr, nextErr))
		}
		if merge.IsText([]byte(old)) && merge.IsText([]byte(next)) {
			plus, minus := merge.ChangedLines(old, next)
			added, removed = append(added, plus...), append(removed, minus...)
		}
	}
	blank := func(line string) bool { return strings.TrimSpace(line) == "" }
	return slices.DeleteFunc(added, blank), slices.DeleteFunc(removed, blank), nil
}
