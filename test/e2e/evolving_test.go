//go:build linux

package e2e

import (
	"strings"
	"testing"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

// evolving is a member of a group, whose home also has the configuration of the group's evolve server.
type evolving struct {
	*rig.Machine
	t     *testing.T
	model *tutor.Tutor
	store rig.Dir
	team  rig.Dir // the group's folder in the store
}

// healthSkill has one wrong fact, among things that must stay as they are.
const healthSkill = "---\nname: health\n# reviewed in spring\ndescription: >-\n  Use when asked to check\n  the service.\nlicense: MIT\n---\n\n# Health  \n\n" +
	"1. Start it.\n2. Probe it:\n\n```sh\ncurl localhost:8080/health\n```\n\n3. Read the answer.\n4. Never restart it unasked.\n5. Report to the team.\n"

var healed = strings.Replace(healthSkill, "8080", "9090", 1)

// newEvolving makes one with no skills and no daemon. More keys and values may follow.
func newEvolving(t *testing.T, settings ...string) *evolving {
	t.Helper()
	e := &evolving{Machine: rig.NewMachine(t, "ann", "claude"), t: t, model: tutor.Start(t), store: rig.TempDir(t)}
	e.team = e.store.Sub("team")
	e.State.Write("config.yaml", "mount: {mode: plain}\nsharing: {enabled: true, group_id: team, local_root: "+e.store.Path+"}\n"+
		"llm: {model_id: tutor, api_base: '"+e.model.URL+"/v1', api_key: "+providerKey+"}\n")
	e.Configure(settings...)
	return e
}

// withHealth is newEvolving with healthSkill in the group.
func withHealth(t *testing.T, settings ...string) *evolving {
	t.Helper()
	e := newEvolving(t, settings...)
	e.Claude.Write("health/SKILL.md", healthSkill)
	e.MustRun("skills", "push")
	return e
}

// upload puts sessions in the group's inbox.
func (e *evolving) upload(sessions ...tutor.Session) {
	for _, s := range sessions {
		e.team.Write("sessions/"+s.ID+".json", s.JSON())
	}
}

// wrongPort is a session that finds healthSkill's mistake.
func wrongPort(id string) tutor.Session {
	return tutor.Session{ID: id, Skill: "health", Steps: tutor.Learns("9090", "8080")}
}

// cycle runs the server once, and requires that no work fails.
func (e *evolving) cycle(args ...string) rig.Cycle {
	e.t.Helper()
	c := e.Evolve(append(args, "--use-skillclaw-config")...)
	if c.HadError {
		e.t.Fatalf("the cycle failed: %+v", c)
	}
	return c
}

// only runs a cycle that must make or end one proposal, whose status and reason must hold some words.
func (e *evolving) only(status, why string, args ...string) rig.Evolution {
	e.t.Helper()
	c := e.cycle(args...)
	if len(c.Evolutions) != 1 || c.Evolutions[0].Status != status || !strings.Contains(c.Evolutions[0].Why, why) {
		e.t.Fatalf("want one proposal that is %s (%s), got %+v", status, why, c)
	}
	return c.Evolutions[0]
}

// wantHealth requires that the folder comes to hold a text as the skill health.
func (e *evolving) wantHealth(text string) {
	e.t.Helper()
	e.Sync()
	e.Claude.Want("health/SKILL.md", text)
}

// inbox counts the sessions that wait.
func (e *evolving) inbox() int { return len(e.team.Snapshot().Under("sessions/")) }

// proposes has the model answer every lesson on a skill with some edits.
func (e *evolving) proposes(edits ...tutor.Object) {
	e.model.On("improve", func(q tutor.Question) any {
		return tutor.With(tutor.Answer(q), tutor.Object{"action": "improve", "edits": edits})
	})
}
