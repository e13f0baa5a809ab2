//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func TestTheNotifyCommandHearsOfEachEventOnce(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	ann, bob := member(t, rig.Plain, store, "ann", "claude", "codex"), rig.NewMachine(t, "bob", "claude")
	const name = "a'$(touch pwned)`touch pwned`"
	ann.Claude.Write(name+"/SKILL.md", rig.Skill("odd"))
	seed(ann, "deploy")
	ann.Claude.Edit("deploy", 1, "Before bob came.")
	ann.Sync()
	ann.MustRun("skills", "rollback", "deploy", "1")
	ann.Sync()
	bob.Join(store, "team")
	bob.MustRun("config", "notify.command", `cat >> "$HOME/events"`)
	bob.Sync()

	bob.Claude.Edit(name, 1, "Bob's line.")
	ann.Claude.Edit(name, 1, "Ann's line.")
	ann.MustRun("skills", "rollback", "deploy", "2")
	ann.Sync()
	bob.Mount(rig.Plain)
	bob.Claude.Write("keys/SKILL.md", rig.WithStep(rig.Skill("keys"), 1, token))
	bob.Sync()
	bob.Stop()
	bob.Sync()

	var heard []string
	text := bob.Home.Read("events")
	for line := range strings.Lines(text) {
		var event struct{ Event, Skill string }
		rig.Check(t, json.Unmarshal([]byte(line), &event))
		heard = append(heard, fmt.Sprint(event.Event, " ", event.Skill))
	}
	wantNames(t, "events", heard, "conflict "+name, "rollback deploy", "held keys")
	wantNoText(t, text, token)
	bob.State.WantNo("pwned")
}

func TestANotifyCommandThatHangsStopsNothing(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude", "codex")
	m.MustRun("config", "notify.command", `touch "$HOME/started"; while [ -e "$HOME/started" ]; do sleep 0.1; done`)
	m.Mount(rig.Plain)
	seed(m, "deploy")
	m.Claude.Edit("deploy", 1, "A second version.")
	m.MustRun("skills", "rollback", "deploy", "1")
	m.Home.Await("started", "")
	seed(m, "other")
	rig.Check(t, os.Remove(m.Home.Join("started")))
}
