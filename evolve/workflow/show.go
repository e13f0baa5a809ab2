package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/proxy/session"
	"skillclaw/syncd"
	"skillclaw/syncd/merge"
)

// Bounds on what a prompt holds, in bytes.
const (
	longestDocument = 40_000
	otherFiles      = 16_000 // of a skill, together
	longestListing  = 2_000
	longestNearest  = 2_000
)

func (e Engine) showDocument(m *prompt.Material, tag string, s syncd.Skill, limit int) error {
	doc, err := e.Library.Blob(s.Files.Get(skill.Entrypoint).Hash)
	m.Note("The SKILL.md of %q:", s.Name)
	m.Frame(tag, session.Clip(string(doc), limit))
	return err
}

// showSkill shows a SKILL.md, and as many of the other files as fit. Those that share most with the lessons go first.
func (e Engine) showSkill(m *prompt.Material, s syncd.Skill, lessons string) error {
	if err := e.showDocument(m, "skill", s, longestDocument); err != nil {
		return err
	}
	type file struct {
		skill.File
		unrelated int
	}
	var files []file
	var unshown []string
	literals := evidence.Literals(lessons)
	for _, f := range s.Files {
		if f.Path == skill.Entrypoint {
			continue
		} else if f.Size > otherFiles {
			unshown = append(unshown, f.Path)
			continue
		}
		data, err := e.Library.Blob(f.Hash)
		if err != nil {
			return err
		}
		files = append(files, file{f, len(evidence.Unfounded(slices.Clone(literals), f.Path+string(data)))})
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.unrelated, b.unrelated) })
	room := otherFiles
	for _, f := range files {
		const framing = 100
		data, err := e.Library.Blob(f.Hash)
		if err != nil {
			return err
		}
		if size := len(data) + len(f.Path) + framing; size > room || !merge.IsText(data) {
			unshown = append(unshown, f.Path)
		} else {
			room -= size
			m.Note("Its file %q:", f.Path)
			m.Frame("file", string(data))
		}
	}
	if len(unshown) > 0 {
		m.Frame("other-files", session.Clip(strings.Join(unshown, "\n"), longestListing))
	}
	return nil
}

func (e Engine) showNearest(m *prompt.Material, nearest []syncd.Skill) error {
	if len(nearest) == 0 {
		m.Note("The library has no skill on this.")
	}
	for _, s := range nearest {
		if err := e.showDocument(m, "nearest", s, longestNearest); err != nil {
			return err
		}
	}
	return nil
}

// showEarlier lists the last changes that were proposed and are not in the skill.
func showEarlier(m *prompt.Material, earlier []*proposal.Proposal) {
	const most = 8
	var lines []string
	for _, p := range slices.Backward(earlier) {
		if p.Changes() && p.Status != proposal.Published && p.Status != proposal.Outdated && len(lines) < most {
			lines = append(lines, fmt.Sprintf("- %s: %.300q (%.300q)", p.Status, p.Reason, p.WhyForEngines()))
		}
	}
	if len(lines) > 0 {
		m.Frame("earlier-proposals", strings.Join(lines, "\n"))
	}
}
