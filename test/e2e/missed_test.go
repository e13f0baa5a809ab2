//go:build linux

package e2e

import (
	"testing"

	"skillclaw/test/rig"
)

func wantMissed(t *testing.T, m *rig.Machine, want ...string) {
	t.Helper()
	var misses []struct{ Skill, Reason, Session string }
	m.JSON(&misses, "skills", "missed")
	var got []string
	for _, miss := range misses {
		got = append(got, miss.Session+" "+miss.Skill+" "+miss.Reason)
	}
	wantNames(t, "the misses", got, want...)
}

func TestMissedSaysWhyASkillWasNotUsed(t *testing.T) {
	t.Parallel()
	p := startProxied(t, "skills.inject", "off")
	wantText(t, p.MustRun("skills", "missed"), "No session is recorded")
	stock(p.Machine)
	p.Claude.Remove("db-migration") // which hides it in this folder
	p.Sync()

	session := func(id string) *chat { return p.chat("X-Session-Id", id) }
	session("chatter").say("Hello, how are you?", text("Well")).say("Set the table for dinner", text("OK"))
	session("served").say("Extract the tables from this PDF", shell("cat "+p.Claude.Join("pdf-forms/SKILL.md"))).result("Do it", text("OK"))
	p.flush()
	wantText(t, p.MustRun("skills", "missed"), "No skill was missed in 2 sessions")

	session("passed").say("Hi", text("Hi")).say("Extract the tables from this PDF", text("OK")).say("Now fill in the PDF form", text("OK"))
	session("unseen").say("Add a column to our PostgreSQL schema with no downtime", text("OK"))
	p.chat("Thread-Id", "codex").say("帮我整理这周的工作周报", text("好"))
	p.flush()
	want := []string{"codex weekly no-folder", "passed pdf-forms passed-over", "unseen db-migration not-listed"}
	wantMissed(t, p.Machine, want...)
	wantText(t, p.MustRun("skills", "missed"), "skills pin db-migration", "sharpen its description", "Extract the tables")
	p.Stop()
	wantMissed(t, p.Machine, want...)
}
