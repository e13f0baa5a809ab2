// Package session makes sessions out of conversations: their turns, the skills
// that they used and the tools that failed, without secrets. It does no I/O.
package session

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Format is the version of what this package adds to the SkillClaw session format.
const Format = 1

// File is a session, or a part of one that paused, in the SkillClaw session format.
type File struct {
	ID        string    `json:"session_id"`
	Timestamp time.Time `json:"timestamp"` // of its last turn
	User      string    `json:"user_alias"`
	NumTurns  int       `json:"num_turns"`

	Format       int       `json:"format"`
	UploadID     string    `json:"upload_id,omitempty"` // random; it tells this file from another of the same name
	Conversation string    `json:"conversation_id"`     // the same in every part
	Part         int       `json:"part,omitempty"`
	Parent       string    `json:"parent_session_id,omitempty"`
	Agent        string    `json:"agent,omitempty"`
	Model        string    `json:"model,omitempty"`
	Project      string    `json:"project,omitempty"`
	Started      time.Time `json:"started"`
	Usage        Usage     `json:"usage,omitzero"`

	Turns []Turn `json:"turns"`
	// Summary stands for the session if only its lessons are shared. One turn then names the skills that it used.
	Summary json.RawMessage `json:"summary,omitempty"`
}

// Findings is the folder of a space that holds what evolution made of each file that it took from the inbox.
const Findings = "evolve/findings/"

// FindingID names a file's finding in that folder. The parts of a conversation share its first half.
func FindingID(conversation, upload string) string {
	return fmt.Sprintf("%.8x/%.8x", sha256.Sum256([]byte(conversation)), sha256.Sum256([]byte(upload)))
}

// Turn is one reply of the model, with what was asked before it and what its tools answered.
type Turn struct {
	Number    int      `json:"turn_num,omitempty"`
	Prompt    string   `json:"prompt_text"` // empty while the model goes on by itself
	Response  string   `json:"response_text"`
	Reasoning string   `json:"reasoning_content,omitempty"`
	Calls     []Call   `json:"tool_calls,omitempty"`
	Results   []Result `json:"tool_results,omitempty"`
	Errors    []Result `json:"tool_errors,omitempty"` // the results that failed, in short
	Read      []Use    `json:"read_skills,omitempty"`
	Modified  []Use    `json:"modified_skills,omitempty"`
	Injected  []string `json:"injected_skills,omitempty"` // by the proxy, in full or in a catalog
	Given     []Use    `json:"given_skills,omitempty"`    // those in full; a File has them in Read
	Score     *float64 `json:"prm_score,omitempty"`       // -1, 0 or 1

	// A File has these once for all its turns.
	Time  time.Time `json:"time,omitzero"`
	Model string    `json:"model,omitempty"`
	Usage Usage     `json:"usage,omitzero"`

	Key     Key   `json:"-"` // zero if the model has not replied yet
	Touched []Use `json:"-"` // skills whose files were looked at, short of using them
}

// Usage counts tokens.
type Usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

// Call asks for a tool, in OpenAI's shape.
type Call struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// Function is a call's tool and input.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Result is what a tool answered.
type Result struct {
	Tool      string `json:"tool_name"`
	CallID    string `json:"tool_call_id"`
	Failed    bool   `json:"has_error"`
	ErrorType string `json:"error_type,omitempty"`
	ExitCode  int    `json:"exit_code,omitempty"`
	Command   string `json:"command,omitempty"` // of a shell that failed
	Content   string `json:"content,omitempty"`
}

// Use is a skill that a turn read or changed. Only a skill of the library has a version.
type Use struct {
	ID      string `json:"skill_id"`
	Name    string `json:"skill_name"`
	Path    string `json:"path,omitempty"`
	Version int    `json:"version,omitempty"`
	Tree    string `json:"tree,omitempty"`   // the version's hash
	Action  string `json:"action,omitempty"` // of a change

	Prompted bool `json:"prompted,omitempty"` // it came with the prompt, and not by a call; a File does not say
}

// UnmarshalJSON also takes a bare name, as the format allows.
func (u *Use) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &u.Name)
	}
	type fields Use
	return json.Unmarshal(data, (*fields)(u))
}

// Waiting reports whether some tool has yet to answer.
func (t *Turn) Waiting() bool { return len(t.Results) < len(t.Calls) }

// Failures counts the tools that failed.
func (t *Turn) Failures() (n int) {
	for _, r := range t.Results {
		if r.Failed {
			n++
		}
	}
	return n
}

// Skills names those that the turn read or changed.
func (t *Turn) Skills() (names []string) {
	for _, u := range slices.Concat(t.Given, t.Read, t.Modified) {
		names = append(names, u.Name)
	}
	return names
}

// Headline is the start of the prompt.
func (t *Turn) Headline() string {
	line, _, _ := strings.Cut(t.Prompt, "\n")
	return fmt.Sprintf("%.80s", line)
}

// Merge takes from another sight of the same turn what t lacks, and reports whether there was any.
func (t *Turn) Merge(other Turn) (changed bool) {
	if len(other.Results) > len(t.Results) {
		// The results say which uses came to nothing, and where the others were.
		// The other sight may start at the reply, and so lack the prompt's.
		prompted := slices.DeleteFunc(slices.Clone(t.Read), func(u Use) bool { return !u.Prompted })
		t.Read, t.Modified = addUses(prompted, keepVersions(other.Read, t.Read)...), keepVersions(other.Modified, t.Modified)
		t.Calls, t.Results, changed = other.Calls, other.Results, true
	}
	for i, r := range other.Results {
		if have := t.Results[i]; sameID(r.CallID, have.CallID) && (r.Failed && !have.Failed || r.ExitCode != 0 && have.ExitCode == 0) {
			r.CallID = have.CallID
			t.Results[i], changed = r, true
		}
	}
	if t.Reasoning == "" && other.Reasoning != "" || t.Usage == (Usage{}) && other.Usage != (Usage{}) {
		t.Reasoning, t.Usage, changed = cmp.Or(t.Reasoning, other.Reasoning), cmp.Or(t.Usage, other.Usage), true
	}
	if t.Injected == nil && other.Injected != nil {
		t.Injected, t.Given, changed = other.Injected, other.Given, true
	}
	if other.Time.Before(t.Time) {
		t.Time, changed = other.Time, true
	}
	return changed
}

// keepVersions prefers the versions that were found when the model asked for the skills.
func keepVersions(uses, earlier []Use) []Use {
	for i, u := range uses {
		for _, e := range earlier {
			if e.Name == u.Name && e.Version != 0 {
				uses[i].Version, uses[i].Tree = e.Version, e.Tree
			}
		}
	}
	return uses
}

// Finish puts the turns in order, and derives from them what the file says once.
func (f *File) Finish() {
	turns := append([]Turn{}, f.Turns...)
	slices.SortStableFunc(turns, func(a, b Turn) int { return a.Time.Compare(b.Time) })
	f.Format, f.Turns, f.NumTurns = Format, turns, len(turns)
	f.Started = f.Started.UTC().Truncate(time.Second)
	for i := range turns {
		t := &turns[i]
		f.Timestamp, f.Model = t.Time.UTC().Truncate(time.Second), cmp.Or(t.Model, f.Model)
		f.Usage = Usage{f.Usage.Input + t.Usage.Input, f.Usage.Output + t.Usage.Output}
		t.Number, t.Time, t.Model, t.Usage = i+1, time.Time{}, "", Usage{}
		t.Read, t.Modified, t.Given = settled(slices.Concat(t.Given, t.Read)), settled(t.Modified), nil
		for _, r := range t.Results {
			if r.Failed {
				r.Content = Clip(r.Content, longestError)
				t.Errors = append(t.Errors, r)
			}
		}
	}
}
