//go:build linux

package e2e

import (
	"strings"
	"testing"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

var storedRisky = strings.Replace(healed, "localhost", "status.example.com", 1)

// TestWriteEvolveFixture leaves a group with a wiki, a suite, and a proposal that waits, and a workspace with one iteration.
func TestWriteEvolveFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("it runs with -write-fixture")
	}
	root := rig.FixedDir(t, fixtureDir)
	e := &evolving{Machine: rig.NewMachineIn(t, root, "ann", "claude"), t: t, model: tutor.Start(t), store: root.Mkdir("store"), team: root.Sub("store/team")}
	e.Join(e.store, "team")
	e.Configure("mount.mode", "plain", "llm.api_base", e.model.URL+"/v1", "llm.model_id", "m")
	e.Claude.Write("health/SKILL.md", healthSkill)
	e.MustRun("skills", "push")
	e.upload(wrongPort("s1"))
	e.only("published", "", "--engine", "wiki")
	e.upload(tutor.Session{ID: "s2", Skill: "health", Steps: tutor.Learns("status.example.com", "localhost")})
	e.only("held", "")

	s := newSchool(t, e, "ash", "elm")
	s.proposesInTurn(glossary("ash is ASH"))
	s.MustRun("tasks", "evolve", s.ws.Path, "--iters", "1")
	s.MustRun("tasks", "attach", "health", s.ws.Path)
	e.Sh(root, "cp -r "+s.ws.Path+" workspace; rm -r ann/.skillclaw/evolve-server")
	packFixture(t, root, e.Machine)
}

func TestEvolutionOfFormat1Opens(t *testing.T) {
	t.Parallel()
	root := unpackFixture(t, "evolve-1.zip")
	ann := rig.NewMachineIn(t, root, "ann")
	wantText(t, ann.MustRun("skills", "log", "health"), "It is 9090 now", "s1")
	wantText(t, ann.MustRun("evolve", "wiki", "not-8080")+ann.MustRun("evolve", "wiki", "skill-impact"), "use 9090", "published")
	wantText(t, ann.MustRun("evolve", "review"), "+curl status.example.com", "it adds the address")
	ann.MustRun("evolve", "approve", "health")
	ann.Claude.Want("health/SKILL.md", storedRisky)
	ann.MustRun("tasks", "detach", "health")
	wantText(t, ann.MustRun("tasks", "status", root.Join("workspace")), "1: create glossary, kept", "1 pattern", "5 agent runs")
}
