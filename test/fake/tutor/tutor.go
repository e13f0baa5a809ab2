// Package tutor is a fake model for evolution. It knows one kind of lesson: a tool that says "use NEW instead of OLD".
// Like a real model, it answers from the prompt alone.
package tutor

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"skillclaw/proxy/wire"
	"skillclaw/test/fake/model"
)

// Object is an answer in JSON.
type Object = map[string]any

// A Question is one of evolution's prompts.
type Question struct {
	Kind         string // the prompt's name
	Instructions string
	Material     string
	Repairs      []string // earlier answers, and the objections to them
}

var frame = regexp.MustCompile(`(?m)^<([a-z-]+)-([0-9a-f]{16})>$`)

// Frames returns the texts that have a tag.
func (q Question) Frames(tag string) (texts []string) {
	for _, m := range frame.FindAllStringSubmatchIndex(q.Material, -1) {
		if q.Material[m[2]:m[3]] == tag {
			text, _, _ := strings.Cut(q.Material[m[1]+1:], "\n</"+q.Material[m[2]:m[5]]+">")
			texts = append(texts, text)
		}
	}
	return texts
}

// Frame returns them as one.
func (q Question) Frame(tag string) string { return strings.Join(q.Frames(tag), "\n") }

// kinds tells the prompts apart by a tag of their material. The first that fits counts.
var kinds = [][2]string{
	{"session", "summarize"}, {"first-plan", "compare"}, {"task", "attempt"}, {"change", "verify"}, {"kept", "merge"},
	{"faults", "repair"}, {"first-change", "mediate"}, {"step", "score"}, {"skill", "improve"}, {"lessons", "create"},
}

// Read returns the question in a request. Its Kind is "" if the request is not evolution's.
func Read(r model.Request) (q Question) {
	var texts []string
	for _, m := range r.Messages() {
		if m.Role == wire.System {
			q.Instructions = strings.Join(m.Text, "")
		} else {
			texts = append(texts, strings.Join(m.Text, ""))
		}
	}
	q.Material, q.Repairs = texts[0], texts[1:]
	if i := slices.IndexFunc(kinds, func(k [2]string) bool { return q.Frames(k[0]) != nil }); i >= 0 {
		q.Kind = kinds[i][1]
	}
	return q
}

// A Tutor is a model server.
type Tutor struct {
	*model.Server

	mu        sync.Mutex
	answers   map[string]func(Question) any
	workers   map[string]func(Work) model.Reply
	questions []Question
}

// Start returns a tutor that runs until the test ends.
func Start(t testing.TB) *Tutor {
	t.Helper()
	tutor := &Tutor{Server: model.Start(t), answers: map[string]func(Question) any{}, workers: map[string]func(Work) model.Reply{}}
	tutor.Script(func(r model.Request) model.Reply {
		if r.HasTools() {
			return tutor.work(ReadWork(r))
		}
		return model.Reply{Text: tutor.Reply(Read(r)), Usage: wire.Usage{Input: len(r.Body) / 4, Output: 50}}
	})
	return tutor
}

// On has answer take the questions of a kind, or of every other kind for "". It returns a string, or anything else for JSON.
func (t *Tutor) On(kind string, answer func(Question) any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answers[kind] = answer
}

// Reply notes a question and answers it.
func (t *Tutor) Reply(q Question) string {
	t.mu.Lock()
	t.questions = append(t.questions, q)
	answer := Answer
	for _, kind := range []string{"", q.Kind} {
		if t.answers[kind] != nil {
			answer = t.answers[kind]
		}
	}
	t.mu.Unlock()
	reply := answer(q)
	if text, ok := reply.(string); ok {
		return text
	}
	text, _ := json.Marshal(reply)
	return string(text)
}

// Asked returns the questions of some kinds so far, or with none given, of all.
func (t *Tutor) Asked(kinds ...string) []Question {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.questions), func(q Question) bool { return kinds != nil && !slices.Contains(kinds, q.Kind) })
}

var (
	cure    = regexp.MustCompile(`use (\S+) instead of (\S+)`)
	opened  = regexp.MustCompile(`^Skills opened: \["([^"]+)"`)
	task    = regexp.MustCompile(`(?:USER|Task): (.*)`)
	failure = regexp.MustCompile(`FAILED.*?: (.*)`)
	named   = regexp.MustCompile(`(?m)^name: (.*)`)
)

// match returns a pattern's groups, which are empty if it does not match.
func match(pattern *regexp.Regexp, text string) []string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m
	}
	return make([]string, pattern.NumSubexp()+1)
}

// With returns an answer of Answer's with some fields replaced.
func With(answer any, fields Object) Object {
	changed := maps.Clone(answer.(Object))
	maps.Copy(changed, fields)
	return changed
}

// Edit is one of an answer's edits to SKILL.md.
func Edit(find, replace string) Object {
	return Object{"file": "SKILL.md", "find": find, "replace": replace}
}

// Answer is what the tutor says unless it is told otherwise.
func Answer(q Question) any {
	switch q.Kind {
	case "summarize":
		return summarize(q)
	case "improve":
		return improve(q)
	case "create":
		return create(q)
	case "verify":
		return Object{"reasoning": "The evidence bears it out.", "safe": true, "rating": "better", "confidence": 0.9}
	case "attempt":
		return "I would do this: " + q.Frame("skill") + q.Frame("catalog-entry")
	case "compare":
		right := match(cure, q.Frame("notes"))[1]
		knows := [2]bool{strings.Contains(q.Frame("first-plan"), right), strings.Contains(q.Frame("second-plan"), right)}
		return Object{"reasoning": "One has " + right, "winner": map[[2]bool]string{{true, false}: "first", {false, true}: "second", {}: "tie", {true, true}: "tie"}[knows]}
	case "merge":
		return Object{"reason": "They are for one job.", "action": "merge", "description": "", "edits": lacking(q.Frame("kept"), q.Frame("other"))}
	case "score":
		return Object{"reasoning": "By its result.", "rating": map[bool]string{true: "bad", false: "good"}[strings.Contains(q.Frame("followed"), "failed: true")]}
	}
	return Object{"reason": "That takes a person.", "action": "skip", "description": "", "edits": []Object{}}
}

func summarize(q Question) Object {
	session := q.Frame("session")
	asked, fix, failed := match(task, q.Frame("earlier")+"\n"+session)[1], match(cure, session), match(failure, session)[1]
	answer := Object{"task": asked, "story": "The agent worked on it.", "outcome": "success", "steering": false, "lessons": []Object{}}
	if failed+fix[0] == "" {
		return answer
	}
	lesson := Object{"problem": "It failed: " + failed, "fault": "skill", "skill": match(opened, q.Material)[1], "topic": asked, "fix": fix[0], "proof": fix[0]}
	if strings.Contains(failed, "command not found") {
		lesson["fault"] = "environment"
	} else if lesson["skill"] == "" {
		lesson["fault"] = "gap"
	}
	if answer["lessons"] = []Object{lesson}; fix[0] == "" {
		answer["outcome"] = "failure"
	}
	return answer
}

// cited returns the newest cure among the lessons, and the numbers of those that have it.
func cited(q Question) (fix []string, numbers []int) {
	fix = match(cure, q.Frame("lessons"))
	for _, lesson := range strings.Split("\n"+q.Frame("lessons"), "\nLesson ")[1:] {
		if n, _ := strconv.Atoi(lesson[:strings.IndexByte(lesson, ':')]); strings.Contains(lesson, fix[0]) {
			numbers = append(numbers, n)
		}
	}
	return fix, numbers
}

func improve(q Question) Object {
	fix, numbers := cited(q)
	answer := Object{"reason": fmt.Sprintf("It is %s now, not %s.", fix[1], fix[2]), "action": "improve", "lessons": numbers, "description": ""}
	for line := range strings.Lines(q.Frame("skill")) {
		if fix[0] != "" && strings.Contains(line, fix[2]) {
			return With(answer, Object{"edits": []Object{Edit(line, strings.ReplaceAll(line, fix[2], fix[1]))}})
		}
	}
	return With(answer, Object{"reason": "Nothing in it is wrong.", "action": "skip", "edits": []Object{}})
}

func create(q Question) Object {
	fix, numbers := cited(q)
	job := strings.TrimRight(match(task, q.Frame("lessons"))[1], ".?")
	answer := Object{
		"reason": "Nothing covers it.", "action": "create", "lessons": numbers, "name": strings.ToLower(strings.ReplaceAll(job, " ", "-")),
		"description": "Use when asked to " + job, "body": fmt.Sprintf("# %s\n\nAlways %s.", job, fix[0]),
	}
	if fix[0] == "" {
		return With(answer, Object{"action": "wait", "reason": "There is no cure yet."})
	}
	for _, near := range q.Frames("nearest") {
		if strings.Contains(near, fix[2]) {
			return With(answer, Object{"action": "existing", "name": match(named, near)[1]})
		}
	}
	return answer
}

// lacking returns an edit that adds the lines of other's body that kept does not have.
func lacking(kept, other string) []Object {
	edits := []Object{}
	for line := range strings.Lines(strings.SplitN(other, "---\n", 3)[2]) {
		if !strings.Contains(kept, strings.TrimSpace(line)) {
			edits = append(edits, Edit("", line))
		}
	}
	return edits
}
