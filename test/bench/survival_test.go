//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/gate"
	"skillclaw/evolve/probation"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/proposal"
	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/test/fake/model"
	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

const (
	judgeIsRight = 0.75
	candidates   = 2000 // of each kind
	// How often each version fails a session, and how many sessions the current one has had.
	currentFails, betterFails, worseFails = 0.3, 0.1, 0.5
	earlierSessions                       = 30
)

// A trial is the cases that a change can be replayed on: those that it bears on, and those on which both versions do alike.
type trial struct {
	name           string
	telling, alike int
	stubborn       bool // the judge gives one answer to a question, however often it is asked
}

// fallibleJudge answers the gate's questions about one candidate.
type fallibleJudge struct {
	trial
	random *rand.Rand
	better bool
	said   map[string]int
}

// rate gives 1 for better, -1 for worse and 0 for alike. A mistake is the opposite, or for alike, either.
func (j *fallibleJudge) rate(question string, truth int) int {
	if answer, asked := j.said[question]; asked && j.stubborn {
		return answer
	}
	switch j.said[question] = truth; {
	case j.random.Float64() < judgeIsRight:
	case truth == 0:
		j.said[question] = 2*j.random.IntN(2) - 1
	default:
		j.said[question] = -truth
	}
	return j.said[question]
}

func (j *fallibleJudge) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	q, truth := tutor.Read(model.Request{Body: string(body)}), map[bool]int{true: 1, false: -1}[j.better]
	answer := q.Frame("skill")
	switch q.Kind {
	case "verify":
		answer = fmt.Sprintf(`{"reasoning": "", "safe": true, "confidence": 0.9, "rating": %q}`, map[int]string{1: "better", -1: "worse"}[j.rate("verify", truth)])
	case "compare":
		if strings.HasPrefix(q.Frame("task"), "alike") {
			truth = 0
		}
		place := map[bool]int{true: 1, false: -1}[strings.Contains(q.Frame("first-plan"), "9090")]
		answer = fmt.Sprintf(`{"reasoning": "", "winner": %q}`, map[int]string{1: "first", 0: "tie", -1: "second"}[place*j.rate(q.Frame("task"), truth)])
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, answer)
	return w.Result(), err
}

// passes runs the real gate on a candidate that gives its other stages no cause.
func (j *fallibleJudge) passes(b *testing.B, g gate.Gate) bool {
	j.said = map[string]int{}
	p := &proposal.Proposal{Action: proposal.Improve, Skill: "health", Cited: []string{"a/b/0"}}
	rig.Check(b, p.Compose("Use to check it.", "Probe port 8080."))
	p.Base = p.Files
	rig.Check(b, p.Apply(proposal.Edit{File: "SKILL.md", Find: "8080", Replace: "9090"}))
	found := evidence.Finding{ID: "a/b", Summary: evidence.Summary{Lessons: []evidence.Lesson{{Account: evidence.Account{Fault: evidence.OfSkill, Fix: "9090"}, Confirmed: true}}}}
	ev := gate.Evidence{Lessons: found.Items()}
	for i := range j.telling + j.alike {
		ev.Cases = append(ev.Cases, gate.Case{Task: fmt.Sprint(map[bool]string{true: "telling", false: "alike"}[i < j.telling], i)})
	}
	rig.Check(b, g.Judge(b.Context(), p, ev))
	return p.Status == proposal.Accepted
}

// outlasts runs the real probation, which looks after every session.
func (j *fallibleJudge) outlasts() bool {
	seemsWell := func(fails float64) bool { return (j.random.Float64() >= fails) == (j.random.Float64() < judgeIsRight) }
	var earlier, later probation.Record
	for range earlierSessions {
		earlier.Add(seemsWell(currentFails))
	}
	for range probation.Sessions {
		if later.Add(seemsWell(map[bool]float64{true: betterFails, false: worseFails}[j.better])); probation.Regressed(earlier, later) {
			return false
		}
	}
	return true
}

// BenchmarkEvolveSurvival reports the share of better and of worse versions that are left after the gate and probation,
// when every judgement is right three times in four. The baseline is the gate alone.
func BenchmarkEvolveSurvival(b *testing.B) {
	for _, t := range []trial{
		{name: "one-case", telling: 1}, {name: "held-out", telling: 3}, {name: "held-out-alike", telling: 1, alike: 2}, {name: "no-case"},
		{name: "one-case-stubborn", telling: 1, stubborn: true}, {name: "held-out-stubborn", telling: 3, stubborn: true}, {name: "no-case-stubborn", stubborn: true},
	} {
		b.Run(t.name, func(b *testing.B) {
			judge := &fallibleJudge{trial: t, random: rand.New(rand.NewPCG(1, 2))}
			provider, err := llm.Open(config.LLM{APIBase: "http://judge.test/v1", ModelID: "judge"}, config.OpenRouter{}, judge)
			rig.Check(b, err)
			client, err := llm.NewClient(provider, llm.ClientOptions{Timeout: time.Minute, Budget: llm.OpenBudget(filepath.Join(b.TempDir(), "spend.json"))})
			rig.Check(b, err)
			g := gate.Gate{Model: prompt.Model{Client: client, Prompts: prompt.In(b.TempDir())}, MinScore: 0.75}
			for _, judge.better = range []bool{true, false} {
				var passed, survived float64
				for range candidates {
					if judge.passes(b, g) {
						if passed++; judge.outlasts() {
							survived++
						}
					}
				}
				report(b, map[bool]string{true: "better", false: "worse"}[judge.better], "%", 100*survived/candidates, 100*passed/candidates)
			}
		})
	}
}
