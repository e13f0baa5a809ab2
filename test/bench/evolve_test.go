//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

// evolvingGroup is a group on a local store, with a machine for its servers.
type evolvingGroup struct {
	host   *rig.Machine
	model  *tutor.Tutor
	store  rig.Dir
	skills int
}

func newEvolvingGroup(b *testing.B, skills int) evolvingGroup {
	g := evolvingGroup{rig.NewMachine(b, "host"), tutor.Start(b), rig.TempDir(b), skills}
	m := rig.NewMachine(b, "alice", "claude")
	m.Join(g.store, "team")
	for i := range skills {
		files := skillFiles(i)
		files["SKILL.md"] += "\nThe service is on port 8080.\n"
		for path, text := range files {
			m.Claude.Write(skillName(i)+"/"+path, text)
		}
	}
	m.MustRun("skills", "push")
	g.host.Env = append(g.host.Env, "OPENAI_BASE_URL="+g.model.URL+"/v1", "EVOLVE_LOCAL_ROOT="+g.store.Path, "EVOLVE_GROUP_ID=team", "EVOLVE_DAILY_TOKENS=0")
	return g
}

// mixed returns n sessions in a seeded order. Of each 100, 20 are trivial, 40 go well, 10 meet a fluke,
// 20 find one of 10 skills wrong, and 10 learn something on one of 5 topics that have no skill.
func (g evolvingGroup) mixed(n int) (sessions []tutor.Session) {
	for i := range n {
		s := tutor.Session{ID: fmt.Sprint("session", i), Skill: skillName((i/100*10 + i%10) % g.skills)}
		switch kind := i % 100; {
		case kind < 20:
			s.Skill, s.Task = "", "Reply with OK"
		case kind < 60:
			s.Steps = tutor.Works()
		case kind < 70:
			s.Steps = tutor.Fails("make: command not found")
		case kind < 90:
			s.Steps = tutor.Learns("9090", "8080")
		default:
			topic := i/100*5 + i%5
			s.Skill, s.Task, s.Steps = "", fmt.Sprintf("Tune widget%d gadget%[1]d", topic), tutor.Learns(fmt.Sprint("--new", topic), fmt.Sprint("--old", topic, "x"))
		}
		sessions = append(sessions, s)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { sessions[i], sessions[j] = sessions[j], sessions[i] })
	return sessions
}

func (g evolvingGroup) upload(sessions ...tutor.Session) {
	for _, s := range sessions {
		g.store.Write("team/sessions/"+s.ID+".json", s.JSON())
	}
}

// wantDone keeps a figure from being reported for work that wasn't done.
func (g evolvingGroup) wantDone(b *testing.B) {
	if left := g.store.Sub("team").Sessions(); len(left) > 0 || len(g.model.Asked("compare")) == 0 {
		b.Fatalf("%d sessions are left, or nothing was proposed", len(left))
	}
}

// BenchmarkEvolveCalls reports the calls for each of 100 mixed sessions, without replay and with it, when they
// all wait for one cycle and when each has its own. The baseline is the Python server's, which has no gate.
func BenchmarkEvolveCalls(b *testing.B) {
	const sessions, python = 100, 2.3
	for _, perCycle := range []int{sessions, 1} {
		b.Run(fmt.Sprint(perCycle, "-a-cycle"), func(b *testing.B) {
			g := newEvolvingGroup(b, 100)
			url := g.host.Serve("--port", "0").URL()
			for i, s := range g.mixed(sessions) {
				if g.upload(s); (i+1)%perCycle == 0 {
					reply, err := http.Post(url+"/trigger", "", nil)
					rig.Check(b, err)
					rig.Check(b, reply.Body.Close())
				}
			}
			g.wantDone(b)
			all := float64(len(g.model.Asked()))
			report(b, "calls", "each", (all-float64(len(g.model.Asked("attempt", "compare"))))/sessions, python)
			report(b, "with-replay", "each", all/sessions, python)
		})
	}
}

// BenchmarkEvolveBacklog reports a new server's peak memory and its longest prompt, over one cycle
// with 10,000 sessions and 10,000 skills. The baseline has 100 of each.
func BenchmarkEvolveBacklog(b *testing.B) {
	run := func(n int) (megabytes, prompt, seconds float64) {
		g := newEvolvingGroup(b, n)
		g.upload(g.mixed(n)...)
		start, server := time.Now(), g.host.Serve()
		for !strings.Contains(server.Log(), "cycle done") {
			time.Sleep(200 * time.Millisecond)
		}
		seconds = time.Since(start).Seconds()
		g.wantDone(b)
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
		rig.Check(b, err)
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(peak, &megabytes)
		rig.Check(b, err)
		for _, r := range g.model.Requests() {
			prompt = max(prompt, float64(len(r.Body))/1000)
		}
		return megabytes * 1024 / 1e6, prompt, seconds
	}
	smallMemory, smallPrompt, smallTime := run(100)
	memory, prompt, took := run(10_000)
	report(b, "peak", "MB", memory, smallMemory)
	report(b, "prompt", "KB", prompt, smallPrompt)
	report(b, "cycle", "s", took, smallTime)
}

// BenchmarkEvolveWorkers reports how long one server takes over 400 sessions with a model that takes half a second. The baseline is four.
func BenchmarkEvolveWorkers(b *testing.B) {
	run := func(workers int) (ms, calls float64) {
		g := newEvolvingGroup(b, 100)
		g.upload(g.mixed(400)...)
		g.model.On("", func(q tutor.Question) any {
			time.Sleep(500 * time.Millisecond)
			return tutor.Answer(q)
		})
		ms = timed(func() {
			var all sync.WaitGroup
			for range workers {
				all.Go(func() {
					if err := g.host.Exec(rig.ServerBinary(), "--once").Err; err != nil {
						b.Error(err)
					}
				})
			}
			all.Wait()
		})
		g.wantDone(b)
		return ms, float64(len(g.model.Asked()))
	}
	one, oneCalls := run(1)
	four, fourCalls := run(4)
	report(b, "one", "ms", one, four)
	report(b, "asked", "calls", oneCalls, fourCalls)
}
