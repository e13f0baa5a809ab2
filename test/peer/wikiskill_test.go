//go:build linux && peer

package peer

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"skillclaw/evolve/tasks/suite"
	"skillclaw/test/rig"
)

// wikiskill is the real package, on a machine of its own.
type wikiskill struct {
	*rig.Machine
	t       *testing.T
	program string
}

func newWikiSkill(t *testing.T) wikiskill {
	if os.Getenv("SKILLCLAW_TEST_WIKISKILL") == "" {
		rig.Missing(t, "SKILLCLAW_TEST_WIKISKILL is not set")
	}
	rig.NeedLoopbackOnly(t)
	rig.NeedTools(t, "git")
	program, err := filepath.EvalSymlinks(os.Getenv("SKILLCLAW_TEST_WIKISKILL"))
	rig.Check(t, err)
	// Both sides run scripts with the virtual environment's Python.
	t.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	w := wikiskill{rig.NewMachine(t, "pat"), t, program}
	w.Setenv("LANG", "C.UTF-8")
	return w
}

func (w wikiskill) run(program string, args ...string) string {
	w.t.Helper()
	result := w.Exec(program, args...)
	rig.Check(w.t, result.Err)
	return result.Stdout
}

// init makes a workspace, and reads its tasks.
func (w wikiskill) init(seed int) (rig.Dir, suite.Suite) {
	name := fmt.Sprint("demo", seed)
	w.run(w.program, "init", name, "--seed", fmt.Sprint(seed))
	dir := w.Home.Sub("workspaces/" + name)
	tasks, err := suite.Load(dir.Join("tasks.json"))
	rig.Check(w.t, err)
	return dir, tasks
}

// gradeScript prints the package's score for each trial, or the name of what it raises.
const gradeScript = `
import json, sys
from wikiskill import scoring
for trial in json.load(open(sys.argv[1], encoding="utf-8")):
    try:
        print(int(scoring.grade(trial, trial["dir"])))
    except Exception as e:
        print(type(e).__name__)
`

// A trial is a grader, and a sandbox as an agent left it.
type trial struct {
	Grader suite.Grader `json:"grader"`
	Dir    string       `json:"dir"`
	left   string
}

// trial leaves a text as the deliverable of a grader, which goes through Parse as a person's would.
func (w wikiskill) trial(g suite.Grader, text string) trial {
	tasks, err := suite.Parse(suite.Suite{{ID: "a", Split: suite.Val, Prompt: "p", Grader: g}}.Encode())
	rig.Check(w.t, err)
	dir, name := rig.TempDir(w.t), g.File
	if g.Type == "code_stdout" {
		name = "solve.py"
	}
	switch text {
	case noFile:
	case aFolder:
		dir.Mkdir(name)
	default:
		dir.Write(name, text)
	}
	return trial{tasks[0].Grader, dir.Path, text}
}

func (w wikiskill) grade(trials []trial) []string {
	data, err := json.Marshal(trials)
	rig.Check(w.t, err)
	w.Home.Write("trials.json", string(data))
	scores := strings.Fields(w.run(filepath.Join(filepath.Dir(w.program), "python3"), "-c", gradeScript, "trials.json"))
	if len(scores) != len(trials) {
		w.t.Fatalf("%d scores for %d trials", len(scores), len(trials))
	}
	return scores
}

// agree wants the package's scores from our graders, and 0 where the package crashes.
func (w wikiskill) agree(trials []trial) {
	counts := map[string]int{}
	for i, theirs := range w.grade(trials) {
		counts[theirs]++
		c := trials[i]
		ours, err := c.Grader.Grade(w.t.Context(), c.Dir)
		if err != nil || (ours.Score == 1) != (theirs == "1") {
			grader, _ := json.Marshal(c.Grader)
			w.t.Errorf("%.300s on %.300q: WikiSkill gives %s, and we %+v, %v", grader, c.left, theirs, ours, err)
		}
	}
	w.t.Logf("%d trials: %v", len(trials), counts)
	if min(counts["0"], counts["1"]) < len(trials)/20 {
		w.t.Error("the trials are too one-sided to show agreement")
	}
}

func TestWikiSkillWorkspaceLoads(t *testing.T) {
	w := newWikiSkill(t)
	for _, seed := range []int{42, 1, 2} {
		dir, tasks := w.init(seed)
		var theirs, ours any
		rig.Check(t, json.Unmarshal([]byte(dir.Read("tasks.json")), &theirs))
		rig.Check(t, json.Unmarshal(tasks.Encode(), &ours))
		if !reflect.DeepEqual(theirs, ours) {
			t.Errorf("seed %d: reading and writing changed the tasks", seed)
		}
		rig.Check(t, tasks.Check())
	}
}

func TestWikiSkillLoadsOurStarter(t *testing.T) {
	w := newWikiSkill(t)
	dir, _ := w.init(42)
	tasks := suite.Starter(42)
	dir.Write("tasks.json", string(tasks.Encode()))
	if status := w.run(w.program, "status", "demo42"); !strings.Contains(status, "15 train / 10 val") {
		t.Errorf("its status is:\n%s", status)
	}
	w.run(w.program, "evolve", "demo42", "--iters", "1", "--dry-run")
	for _, task := range tasks {
		for name, text := range task.Sandbox {
			dir.Want("bench/tasks/"+task.ID+"/"+name, text)
		}
	}
}

func TestWikiSkillAgreesOnBothSuites(t *testing.T) {
	w := newWikiSkill(t)
	_, tasks := w.init(42)
	var trials []trial
	for i, task := range append(tasks, suite.Starter(42)...) {
		for _, text := range attempts(t, task.Grader, uint64(i)) {
			trials = append(trials, w.trial(task.Grader, text))
		}
	}
	w.agree(trials)
}

func TestWikiSkillAgreesOnEdgeCases(t *testing.T) {
	w := newWikiSkill(t)
	var trials []trial
	edgeCases(func(g suite.Grader, text string) { trials = append(trials, w.trial(g, text)) })
	w.agree(trials)
}

// These are the differences that docs/task-suites.md lists.
func TestWikiSkillDiffersOnPurpose(t *testing.T) {
	w := newWikiSkill(t)
	linked := w.trial(suite.Exact("f", "a"), noFile)
	w.Home.Write("outside", "a")
	rig.Check(t, os.Symlink(w.Home.Join("outside"), filepath.Join(linked.Dir, "f")))
	w.Setenv("SOME_KEY", "a")
	t.Setenv("SOME_KEY", "a")
	script := suite.CodeStdout("", "a")
	trials := []trial{
		linked,
		w.trial(suite.Exact("f", "a"), "a"+strings.Repeat(" ", 8<<20)),
		w.trial(suite.JSONField("f", "a", 0), `["a",`+strings.Repeat("[", 600)+strings.Repeat("]", 601)),
		w.trial(script, `import os; print(os.environ["SOME_KEY"])`),
		w.trial(script, `import subprocess; subprocess.Popen(["sh", "-c", "sleep 3; echo a"])`),
		w.trial(script, `import os; print("a"); os.write(2, b"\xff")`),
	}
	for i, theirs := range w.grade(trials) {
		ours, err := trials[i].Grader.Grade(t.Context(), trials[i].Dir)
		if err != nil || (ours.Score == 1) == (theirs == "1") {
			t.Errorf("on %.80q WikiSkill gives %s, and we %+v, %v", trials[i].left, theirs, ours, err)
		}
	}
}
