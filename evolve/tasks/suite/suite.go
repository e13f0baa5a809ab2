// Package suite holds graded tasks: WikiSkill's tasks.json and its four graders,
// a starter suite, and the test that compares two sets of results.
package suite

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"skillclaw/evolve/tasks/suite/python"
)

// The splits. Skills are learned from the first, and judged on the second.
const (
	Train = "train"
	Val   = "val"
)

// A Task is one job for an agent, and the way to mark it.
type Task struct {
	ID      string            `json:"id"`
	Split   string            `json:"split"`
	Title   string            `json:"title"`
	Prompt  string            `json:"prompt"`
	Sandbox map[string]string `json:"sandbox"` // the files to start from, by clean path with slashes
	Grader  Grader            `json:"grader"`
}

// A Suite is the content of a tasks.json.
type Suite []Task

// Split returns the tasks of one split, in order.
func (s Suite) Split(name string) Suite {
	return slices.DeleteFunc(slices.Clone(s), func(t Task) bool { return t.Split != name })
}

// Hash changes when the task does, but not with the way that its file is saved.
func (t Task) Hash() string {
	g, sum := t.Grader, sha256.New()
	fields := []string{t.ID, t.Split, t.Title, t.Prompt, g.Type, g.deliverable(), canonical(g.Path), canonical(g.Expected), *cmp.Or(g.Needle, new(""))}
	fmt.Fprintf(sum, "%q %q", fields, t.Sandbox) // fmt sorts a map
	return hex.EncodeToString(sum.Sum(nil))
}

func canonical(raw json.RawMessage) string {
	v, err := python.Loads(string(raw))
	if err != nil {
		return string(raw)
	}
	return python.Repr(v)
}

// Encode returns the suite as a tasks.json.
func (s Suite) Encode() []byte {
	s = append(Suite{}, s...)
	for i := range s {
		if s[i].Sandbox == nil {
			s[i].Sandbox = map[string]string{} // WikiSkill can't run a null
		}
	}
	return encode(s, "  ")
}

func encode(v any, indent string) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent("", indent)
	if err := e.Encode(v); err != nil {
		panic(err) // only a program can put something else than JSON in a grader
	}
	return b.Bytes()
}

// Check reports why this machine can't grade the suite.
func (s Suite) Check() error {
	i := slices.IndexFunc(s, func(t Task) bool { return t.Grader.Type == codeStdout })
	if i < 0 {
		return nil
	}
	if _, err := findPython(context.Background()); err != nil {
		return fmt.Errorf("task %s: %w", s[i].ID, err)
	}
	return nil
}
