//go:build linux

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

var unanswered = flag.String("unanswered", "", "write the prompts that have no reply in testdata/cases to this `folder`")

// Each case is a few skills and sessions, with the replies that a capable model wrote to the prompts that they lead to.
// A reply is filed under the hash of its prompt's material, so it must be written again if that changes.
func TestModelWrittenCases(t *testing.T) {
	t.Parallel()
	cases, err := filepath.Glob("testdata/cases/*/want.json")
	if err != nil || len(cases) < 20 {
		t.Fatalf("there are %d cases (%v)", len(cases), err)
	}
	for _, path := range cases {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			replayCase(t, filepath.Dir(path))
		})
	}
}

func replayCase(t *testing.T, dir string) {
	var want struct {
		Changes    bool // a careful engineer would change the library
		Has, Never []string
		Ends       string // each proposal's action and status, as these replies have it
	}
	data, err := os.ReadFile(dir + "/want.json")
	rig.Check(t, err)
	rig.Check(t, json.Unmarshal(data, &want))
	e := newEvolving(t)
	if _, err := os.Stat(dir + "/skills"); err == nil {
		rig.Check(t, os.CopyFS(e.Claude.Path, os.DirFS(dir+"/skills")))
		e.MustRun("skills", "push")
	}
	before := e.Claude.Snapshot()
	rig.Check(t, os.CopyFS(e.team.Join("sessions"), os.DirFS(dir+"/sessions")))
	e.model.On("", func(q tutor.Question) any {
		name := fmt.Sprintf("%s-%.4x.txt", q.Kind, sha256.Sum256([]byte(q.Material+strings.Join(q.Repairs, ""))))
		reply, err := os.ReadFile(filepath.Join(dir, "replies", name))
		if err == nil {
			return string(reply)
		}
		t.Errorf("%s has no reply; -unanswered writes its prompt", name)
		if *unanswered != "" {
			prompt := strings.Join(append([]string{q.Instructions, q.Material}, q.Repairs...), "\n\n======== next message ========\n\n")
			_ = os.WriteFile(filepath.Join(*unanswered, filepath.Base(dir)+"."+name), []byte(prompt), 0o644)
		}
		return standIn(q)
	})
	var ends []string
	for _, p := range e.cycle().Evolutions {
		ends = append(ends, p.Action+" "+p.Status)
		t.Logf("%s %s: %s", p.Action, p.Status, p.Why)
	}
	wantEqual(t, "the proposals", strings.Join(ends, ", "), want.Ends)
	e.Sync()
	after := e.Claude.Snapshot()
	if !want.Changes {
		e.Claude.WantTree(before)
	}
	for _, text := range want.Has {
		if strings.HasSuffix(want.Ends, "published") && after.Mentions(text) == nil {
			t.Errorf("no skill has %q", text)
		}
	}
	for _, text := range want.Never {
		if found := after.Mentions(text); found != nil {
			t.Errorf("%v has %q", found, text)
		}
	}
}

// standIn lets a run go on to the prompts that don't depend on a missing reply, and no further.
func standIn(q tutor.Question) any {
	switch q.Kind {
	case "summarize":
		return tutor.Object{"task": "?", "story": "?", "outcome": "unknown", "steering": false, "lessons": []int{}}
	case "verify":
		return tutor.Answer(q)
	case "compare":
		return tutor.Object{"reasoning": "?", "winner": map[bool]string{true: "first", false: "second"}[q.Frame("first-plan") > q.Frame("second-plan")]}
	case "attempt":
		return "?"
	}
	return tutor.Object{"reason": "?", "action": "skip", "lessons": []int{}, "edits": []int{}, "name": "", "description": "", "body": ""}
}
