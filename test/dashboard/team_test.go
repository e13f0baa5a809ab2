//go:build linux

package dashboard

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.LoopbackOnly) }

// team is a member whose daemon runs, and a teammate who only runs commands.
type team struct {
	*rig.Machine
	t     *testing.T
	mate  *rig.Machine
	model *tutor.Tutor
	store rig.Dir
}

func document(name, description string, steps ...string) string {
	title := strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "-", " ")
	text := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n# %s\n\n", name, description, title)
	for i, step := range steps {
		text += fmt.Sprintf("%d. %s\n", i+1, step)
	}
	return text
}

var (
	health = document("health-check", "Check that a service is up, and find out why if it is not. Use after a deploy or an alert.",
		"Find the service's host with `fleet where NAME`.", "Probe it: `curl -fsS localhost:8080/health`.", "If that fails, read the last 200 lines of its log.",
		"Compare with [the usual causes](references/causes.md).", "Never restart a service unasked.") +
		"\n## What the answer means\n\n| Status | Meaning |\n|---|---|\n| `ok` | It serves requests |\n| `draining` | A deploy is under way; wait a minute |\n| `degraded` | A dependency is down, and the answer names it |\n"
	deploy = document("deploy-staging", "Deploy a branch to staging and check that it came up.",
		"Run `make test`.", "Build the image with `make image`.", "Roll it out to two replicas first.", "Watch the error rate for five minutes.", "Say in the channel what went out.")
	library = map[string]string{
		"health-check": health, "deploy-staging": deploy,
		"database-migration": document("database-migration", "Write and apply a schema migration without locking a busy table.", "Create it with `migrate new NAME`.", "Add indexes with `--batch=5000`.", "Try it on a copy first."),
		"release-notes":      document("release-notes", "Write release notes from the pull requests merged since the last tag.", "List them with `git log --merges`.", "Group them as added, changed and fixed.", "Lead with what users must do."),
		"incident-report":    document("incident-report", "Write a blameless report after an outage, with a timeline and follow-ups.", "Collect the alerts and the chat.", "State the impact in one sentence.", "Give each follow-up an owner."),
		"rotate-certificate": document("rotate-certificate", "Replace a TLS certificate that is about to expire.", "Order it with `certctl renew --days=365`.", "Reload the gateway.", "Check the new date from outside."),
		"flaky-tests":        document("flaky-tests", "Find out why a test fails only sometimes, and mend the cause.", "Run it fifty times with the race detector.", "Look for shared state and for sleeps.", "Do not add a retry."),
		"csv-cleanup":        document("csv-cleanup", "Clean an exported CSV file: encodings, stray quotes and duplicate rows.", "Convert it to UTF-8.", "Drop the rows that repeat.", "Report what was removed."),
	}
)

func newTeam(t *testing.T, mode rig.Mode) *team {
	store := rig.TempDir(t)
	tm := &team{rig.NewMachine(t, "me", "claude", "codex", "hermes"), t, rig.NewMachine(t, "teammate", "claude"), tutor.Start(t), store.Sub("platform")}
	for _, m := range []*rig.Machine{tm.Machine, tm.mate} {
		m.Join(store, "platform")
		m.Configure("llm.api_base", tm.model.URL+"/v1", "llm.model_id", "test-model")
	}
	tm.mate.Configure("mount.mode", "plain")
	for name, text := range library {
		tm.mate.Claude.Write(name+"/SKILL.md", text)
	}
	tm.mate.Claude.Write("health-check/references/causes.md", "# The usual causes\n\n- A full disk.\n- An expired certificate.\n")
	tm.mate.Claude.WriteMode("health-check/scripts/probe.sh", "#!/bin/sh\nexec curl -fsS \"$1/health\"\n", 0o755)
	tm.mate.MustRun("skills", "push")
	tm.Claude.Write("weekly-summary/SKILL.md", document("weekly-summary", "Sum up my week from my commits and reviews.", "List what was merged.", "Keep it to five lines."))
	tm.Mount(mode)
	tm.Sync()
	return tm
}

// quarrel makes a conflict, and returns the member's side.
func (tm *team) quarrel(mode rig.Mode) string {
	tm.Stop()
	mine, theirs := strings.Replace(deploy, "two replicas first", "one replica, and wait for its health check", 1), strings.Replace(deploy, "two replicas first", "a tenth of the replicas first", 1)
	tm.Claude.Write("deploy-staging/SKILL.md", mine)
	tm.mate.Claude.Write("deploy-staging/SKILL.md", theirs)
	tm.mate.Sync()
	tm.Mount(mode)
	tm.Sync()
	return mine
}

// teach has the group's server learn that a skill should say right in place of wrong.
func (tm *team) teach(id, skill, task, right, wrong string, flags ...string) {
	tm.store.Write("sessions/"+id+".json", tutor.Session{ID: id, User: "teammate", Skill: skill, Task: task, Steps: tutor.Learns(right, wrong)}.JSON())
	if c := tm.mate.Evolve(append(flags, "--use-skillclaw-config")...); c.HadError {
		tm.t.Fatalf("%+v", c)
	}
}

// propose leaves a change to health-check waiting, since it adds an address.
func (tm *team) propose() {
	tm.teach("b41c07aa", "health-check", "Is the billing service up?", "status.example.com:9090", "localhost:8080")
}

// busy gives the team a month of work, and one of everything that can wait for a person.
func (tm *team) busy(mode rig.Mode) {
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"health-check", "deploy-staging", "deploy-staging", "database-migration", "release-notes", "flaky-tests", "", ""}
	asks := map[string]string{
		"health-check": "Is the billing service up?", "deploy-staging": "Put this branch on staging", "database-migration": "Add an index on orders.created_at",
		"release-notes": "Write the notes for this release", "flaky-tests": "Why does the upload test fail at times?", "": "Explain what this function does",
	}
	for day := 28; day > 0; day-- {
		at := time.Now().AddDate(0, 0, -day)
		for range map[bool]int{false: 2 + random.IntN(3) + (28-day)/9, true: random.IntN(2)}[at.Weekday()%6 == 0] {
			id, name, fails := fmt.Sprintf("%08x", random.Uint32()), names[random.IntN(len(names))], random.IntN(60) < day
			steps, stored := []rig.Step{{Tool: "Skill", Input: name, Output: "Launching skill: " + name}, {Tool: "Bash", Input: "make check", Output: "all passed"}}, tutor.Works()
			if fails {
				steps[1], stored = rig.Step{Tool: "Bash", Input: "make check", Output: "Exit code 2\ntimed out", Failed: true}, tutor.Fails("timed out")
			}
			if name == "" {
				steps = steps[1:]
			} else {
				tm.store.Write("sessions/"+id+".json", tutor.Session{ID: id, User: "me", Time: at, Skill: name, Task: asks[name], Steps: stored}.JSON())
			}
			tm.Home.Write(".claude/projects/-shop/"+id+".jsonl", rig.Transcript(id, tm.Home.Join("shop"), at, asks[name], "Done.", steps...))
		}
	}
	tm.Home.Write(".claude/projects/-shop/b41c07aa.jsonl", rig.Transcript("b41c07aa", tm.Home.Join("shop"), time.Now().Add(-time.Hour), asks["health-check"],
		"It is **up**. The skill's address is out of date: the probe has moved to `status.example.com:9090`.",
		rig.Step{Tool: "Skill", Input: "health-check", Output: "Launching skill: health-check"},
		rig.Step{Tool: "Bash", Input: "curl -fsS localhost:8080/health", Output: "Exit code 7\ncurl: (7) Failed to connect to localhost port 8080: Connection refused", Failed: true},
		rig.Step{Tool: "Bash", Input: "cat NOTICE", Output: "please use status.example.com:9090 instead of localhost:8080"},
		rig.Step{Tool: "Bash", Input: "curl -fsS status.example.com:9090/health", Output: `{"status": "ok"}`}))
	tm.MustRun("sessions", "import", "--yes")
	tm.MustRun("evolve", "run", "--group")
	tm.teach("7d02e9c1", "database-migration", asks["database-migration"], "1000", "5000", "--engine", "wiki")
	tm.propose()
	tm.teach("5be3f6d0", "rotate-certificate", "Renew the gateway's certificate", "--days=90", "--days=365", "--publish-mode", "validated")
	tm.mate.Sync()
	tm.mate.Claude.Write("release-notes/SKILL.md", strings.Replace(library["release-notes"], "\n---", "\nallowed-tools: Bash(git log:*)\n---", 1))
	tm.mate.Claude.Write("tidy-csv/SKILL.md", strings.Replace(library["csv-cleanup"], "name: csv-cleanup", "name: tidy-csv", 1)+"4. Keep the original file.\n")
	tm.quarrel(mode)
	tm.MustRun("skills", "pin", "deploy-staging")
}
