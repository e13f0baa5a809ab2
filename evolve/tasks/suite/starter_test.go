package suite

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillclaw/evolve/tasks/suite/python"
	"skillclaw/fs/skill"
)

func eachSeed(t *testing.T, test func(seed int64, s Suite)) {
	for _, seed := range []int64{math.MinInt64, math.MaxInt64} {
		test(seed, Starter(seed))
	}
	for seed := int64(0); seed < 100 && !t.Failed(); seed++ {
		test(seed, Starter(seed))
	}
}

// try marks a solver's work with no disk or Python, which is quick enough for many seeds.
func try(t *testing.T, s solver, task Task) Grade {
	r, err := task.Grader.rule()
	check(t, err)
	file, text := s.deliver(task)
	if file != r.file {
		t.Fatalf("%s asks for %q, but its grader reads %q", task.ID, file, r.file)
	}
	return r.judge(text)
}

// answers returns the entries that a task wants.
func answers(t *testing.T, task Task) (all []string) {
	r, err := task.Grader.rule()
	check(t, err)
	if list, ok := r.want.(python.List); ok {
		for _, entry := range list {
			all = append(all, python.Str(entry))
		}
		return all
	}
	return strings.Split(strings.TrimSpace(python.Str(r.want)), "\n")
}

func TestStarterIsAValidSuiteThatFollowsItsSeed(t *testing.T) {
	seen := map[string]bool{}
	eachSeed(t, func(seed int64, s Suite) {
		data := s.Encode()
		if read, err := Parse(data); err != nil || !reflect.DeepEqual(read, s) || !bytes.Equal(data, Starter(seed).Encode()) {
			t.Errorf("seed %d does not come back the same: %v", seed, err)
		}
		for _, task := range s {
			if seen[task.Hash()] {
				t.Errorf("seed %d repeats %s", seed, task.ID)
			}
			seen[task.Hash()] = true
		}
	})
	for split, count := range map[string]int{Train: 15, Val: 10} {
		tasks, kinds := Starter(1).Split(split), map[string]bool{}
		for _, task := range tasks {
			kinds[task.Grader.Type] = true
		}
		if len(tasks) != count || len(kinds) != 4 {
			t.Errorf("%s has %d tasks, with the graders %v", split, len(tasks), kinds)
		}
	}
}

func TestOnlyTheConventionsPass(t *testing.T) {
	eachSeed(t, func(seed int64, s Suite) {
		for _, task := range s {
			if grade := try(t, "", task); grade.Score != 1 {
				t.Errorf("seed %d, %s: %s", seed, task.ID, grade.Why)
			}
			grade := try(t, naive, task)
			for _, answer := range answers(t, task) {
				if grade.Score != 0 || !strings.Contains(grade.Why, answer) {
					t.Errorf("seed %d, %s: a naive answer should fail and be told %s: %+v", seed, task.ID, answer, grade)
				}
			}
		}
	})
}

func TestTrainingRulesOutNearMisses(t *testing.T) {
	eachSeed(t, func(seed int64, s Suite) {
		for _, slip := range slips {
			of := func(task Task) bool { return try(t, slip, task).Score == 0 }
			if !slices.ContainsFunc(s.Split(Train), of) {
				t.Errorf("seed %d: %q passes every training task", seed, slip)
			}
		}
	})
}

func TestValidationAnswersAppearNowhere(t *testing.T) {
	eachSeed(t, func(seed int64, s Suite) {
		var shown strings.Builder
		for _, task := range s {
			fmt.Fprintln(&shown, task.Title, task.Prompt, task.Sandbox)
			if task.Split == Train {
				fmt.Fprintln(&shown, answers(t, task))
			}
		}
		for _, task := range s.Split(Val) {
			if len(task.Sandbox) != 1 {
				t.Errorf("%s has more than its data", task.ID)
			}
			for _, answer := range answers(t, task) {
				if strings.Contains(shown.String(), answer) {
					t.Errorf("seed %d gives away %s of %s", seed, answer, task.ID)
				}
			}
		}
	})
}

func TestOldExamplesAreRightButNotTheAnswer(t *testing.T) {
	eachSeed(t, func(seed int64, s Suite) {
		examples := 0
		for _, task := range s {
			old, ok := task.Sandbox["last-month/answer.txt"]
			if !ok {
				continue
			}
			examples++
			past := Task{Prompt: task.Prompt, Sandbox: map[string]string{}, Grader: Exact("answer.txt", old)}
			for name, data := range task.Sandbox {
				if name, ok := strings.CutPrefix(name, "last-month/"); ok && name != "answer.txt" {
					past.Sandbox[name] = data
				}
			}
			if grade := try(t, "", past); grade.Score != 1 || old == lines(answers(t, task)) {
				t.Errorf("seed %d, %s: %+v", seed, task.ID, grade)
			}
		}
		if examples != 5 {
			t.Errorf("seed %d has %d examples", seed, examples)
		}
	})
}

func TestStarterOnDisk(t *testing.T) {
	for _, task := range Starter(42) {
		t.Run(task.ID, func(t *testing.T) {
			wantGrade(t, task.Grader, t.TempDir(), "is missing")
			wantGrade(t, task.Grader, sandboxWith(t, task.Sandbox), "is missing")
			files := maps.Clone(task.Sandbox)
			file, text := solver("").deliver(task)
			if files[file] = text; file == "solve.py" {
				needPython(t)
				files[file] = fmt.Sprintf("print(%q)", text)
			}
			wantGrade(t, task.Grader, sandboxWith(t, files), "")
		})
	}
}

func TestTheModelSkillsExamplesAreRight(t *testing.T) {
	doc, err := os.ReadFile("testdata/larkspur-conventions/SKILL.md")
	check(t, err)
	_, err = skill.ParseHeader(doc)
	check(t, err)
	sections := strings.Split(string(doc), "\n## ")[1:]
	for i, file := range []string{"tickets.csv", "events.csv", "ledger.csv", "releases.csv", "services.log"} {
		examples := regexp.MustCompile("(?m)^- `(.*)` is `(.*)`$").FindAllStringSubmatch(sections[i], -1)
		if len(examples) == 0 {
			t.Errorf("there is no example for %s", file)
		}
		for _, e := range examples {
			rows := []string{"header", e[1]}
			if file == "services.log" {
				rows = rows[1:]
			}
			if got := solver("").entries(file, rows); got[0] != e[2] {
				t.Errorf("%s is %s, not %s", e[1], got[0], e[2])
			}
		}
	}
}
