//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

var validated = []string{"--publish-mode", "validated"}

// validator is another member, with a model of its own.
func validator(e *evolving, name string, settings ...string) (*rig.Machine, *tutor.Tutor) {
	m, own := rig.NewMachine(e.t, name, "claude"), tutor.Start(e.t)
	m.State.Write("config.yaml", strings.Replace(e.State.Read("config.yaml"), e.model.URL, own.URL, 1))
	m.Configure(settings...)
	return m, own
}

func TestIdleMembersValidateAChange(t *testing.T) {
	t.Parallel()
	e := withHealth(t)
	e.upload(wrongPort("s"))
	two := append([]string{"--validation-required-approvals", "2"}, validated...)
	p := e.only("validating", "", two...)
	wantEqual(t, "the server's own replays", len(e.model.Asked("attempt")), 0)
	job := gjson.Parse(e.team.Read("validation_jobs/" + p.Job + ".json"))
	wantEqual(t, "the job", job.Get("[status,candidate_skill_name,proposed_action,min_approvals,replay_cases.0.instruction]").Raw,
		`["pending_validation","health","improve_skill",2,"Check the service"]`)
	e.team.Want("candidate_skills/"+p.Job+"/SKILL.md", healed)

	bob, _ := validator(e, "bob")
	wantText(t, bob.MustRun("validation", "status"), "1 job open, 1 of them for this member", p.Job)
	wantText(t, bob.MustRun("validation", "run-once"), "validation.enabled is false")
	wantText(t, bob.MustRun("validation", "run-once", "--force"), "accept, with 2 votes for it")
	wantText(t, bob.MustRun("validation", "run-once", "--force"), "No job waits")
	wantEqual(t, "the proposals that end after one approval", len(e.cycle().Evolutions), 0) // though this server would ask for no more

	cy, _ := validator(e, "cy", "validation.enabled", "true", "validation.poll_interval_seconds", "1")
	cy.Start()
	rig.Eventually(t, func() error { _, err := os.Stat(e.team.Join("validation_results/" + p.Job + "/cy.json")); return err })
	e.only("published", "2 for it and 0 against")
	cy.Claude.Await("health/SKILL.md", healed)
	wantEqual(t, "the decision", gjson.Get(e.team.Read("validation_decisions/"+p.Job+".json"), "status").Str, "published")
}

func TestValidationWaitsForQuietAndKeepsToItsQuota(t *testing.T) {
	t.Parallel()
	e := withHealth(t)
	e.upload(wrongPort("s"), tutor.Session{ID: "t", Task: "Rotate the logs", Steps: tutor.Learns("--new", "--old")})
	wantEqual(t, "the jobs", e.cycle(validated...).Queued, 2)
	bob, own := validator(e, "bob", "validation.enabled", "true", "validation.max_jobs_per_day", "1", "validation.max_concurrency", "2")
	(&proxied{Machine: bob, t: t, url: bob.Start()}).post("/v1/chat/completions", `{"messages": [{"role": "user", "content": "Hello"}]}`)
	bob.Sessions()
	rig.Eventually(t, func() error {
		if out := bob.MustRun("validation", "status", "--json"); gjson.Get(out, "idle").Bool() {
			return errors.New(out)
		}
		return nil
	})
	wantText(t, bob.MustRun("validation", "run-once"), "an agent was at work")

	bob.Configure("validation.idle_after_seconds", "0")
	own.On("compare", func(tutor.Question) any { return tutor.Object{"reasoning": "", "winner": "tie"} })
	wantEqual(t, "the jobs done", strings.Count(bob.MustRun("validation", "run-once"), "reject, with a tie"), 1)
	wantText(t, bob.MustRun("validation", "run-once"), "max_jobs_per_day is reached")
	e.only("rejected", "0 for it and 1 against", validated...)
	e.wantHealth(healthSkill)
}

// withPythonStore has the store that a Python server and its clients left.
func withPythonStore(t *testing.T) *evolving {
	t.Helper()
	e := newEvolving(t)
	rig.Check(t, os.CopyFS(e.team.Path, os.DirFS("../../syncd/mirror/layout/testdata/python-store/default")))
	rig.Check(t, os.CopyFS(e.team.Path, os.DirFS("testdata/python-inbox")))
	return e
}

const (
	portJob   = "20261231180949-port-check-ebefd339"
	branchJob = "20261231180949-branch-names-5cbdd0d8"
)

func TestAPythonStoresSessionsAreProcessed(t *testing.T) {
	t.Parallel()
	e := withPythonStore(t)
	jobs := e.team.Snapshot().Under("validation_")
	c := e.cycle()
	wantEqual(t, "the sessions", fmt.Sprint(c.Sessions, e.inbox(), len(c.Evolutions)), "4 0 0")
	var read string
	for _, q := range e.model.Asked() {
		read += q.Material
	}
	wantText(t, read, `["port-check"]`, "[2] CALL: bash git describe --tags\n[2] FAILED: fatal: No names found", "USER: Keep seven days.")
	wantNoText(t, read, "Tidy my branch names", `"type": "function"`)
	wantEqual(t, "the repeats of a prompt", strings.Count(read, "USER: Draft the release notes."), 1)
	e.team.WantFiles(jobs)
}

func TestAPythonServersOpenJobsAreDecided(t *testing.T) { // E8
	t.Parallel()
	e := withPythonStore(t)
	e.team.Remove("validation_decisions")
	e.team.Remove("sessions")
	e.MustRun("skills", "sync")
	e.MustRun("skills", "rollback", "port-check", "1")
	e.MustRun("skills", "sync")
	before := e.Claude.Read("port-check/SKILL.md")
	// The same change again, with no result yet.
	e.team.Write("validation_jobs/20270101000000-port-check-0000abcd.json", e.team.Read("validation_jobs/"+portJob+".json"))
	wantEqual(t, "the changes", e.cycle().Uploaded, 0)
	for _, job := range []string{portJob, branchJob} { // the first tied, and a Python client accepted that
		wantEqual(t, job, gjson.Get(e.team.Read("validation_decisions/"+job+".json"), "[status,rejected_count]").Raw, `["rejected",1]`)
	}
	e.model.On("compare", func(q tutor.Question) any {
		return tutor.Object{"reasoning": "", "winner": map[bool]string{true: "first", false: "second"}[strings.Contains(q.Frame("first-plan"), "-ltnp")]}
	})
	e.MustRun("validation", "run-once", "--force")
	e.only("published", "1 for it")
	e.Sync()
	e.Claude.Want("port-check/SKILL.md", strings.Replace(before, "-ltn before starting the dev server.", "-ltnp before starting the dev server.\nPick the next free port.", 1))
}
