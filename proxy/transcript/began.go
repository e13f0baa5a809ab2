package transcript

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Began returns when a session began, or zero if no source knows it. One that has a parent
// began when that did, since it may hold the parent's words.
//
// Hermes sends no id, so if none matches, the session is its latest with the opening for its first user message.
func Began(sources []Source, agent, id, opening string) (began time.Time) {
	var entries []Entry
	for _, s := range sources {
		if s.Agent == agent || s.Agent == "" {
			found, _ := s.List(time.Time{}) // what can't be read is not known
			entries = append(entries, slices.DeleteFunc(found, func(e Entry) bool { return e.Agent != agent })...)
		}
	}
	if agent == hermes && !slices.ContainsFunc(entries, func(e Entry) bool { return e.session == id }) {
		id = latestOpenedBy(entries, strings.TrimSpace(opening))
	}
	for seen := map[string]bool{"": true}; !seen[id]; {
		seen[id] = true
		for _, t := range headsOf(entries, id) {
			if !t.Began.IsZero() && (began.IsZero() || t.Began.Before(began)) {
				began, id = t.Began, t.Parent
			}
		}
	}
	return began
}

// headsOf reads the start of each file of a session. Codex begins another when a thread is reverted.
func headsOf(entries []Entry, id string) (heads []Transcript) {
	for _, e := range entries {
		if !e.mayBe(id) {
			continue
		}
		if t, err := e.read(func(r *rowReader) iter.Seq[row] { return r.head }); err == nil && t.ID == id {
			heads = append(heads, t)
		}
	}
	return heads
}

// mayBe judges by the names that agents give their files.
func (e Entry) mayBe(id string) bool {
	if e.Agent == hermes {
		return e.session == id
	}
	name := filepath.Base(e.Path)
	if subagent, ok := strings.CutPrefix(name, "agent-"); ok {
		return strings.HasSuffix(id+".jsonl", "-"+subagent)
	}
	return strings.Contains(name, id)
}

func latestOpenedBy(entries []Entry, opening string) (id string) {
	var latest time.Time
	asked := map[string]bool{}
	for _, e := range entries {
		if opening == "" || e.exported != nil || asked[e.Path] {
			continue
		}
		asked[e.Path] = true
		if session, active := findOpening(e.Path, opening); active.After(latest) {
			id, latest = session, active
		}
	}
	return id
}
