//go:build agents && linux

package agents

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

func TestATaskIsStoredOnceWithItsSkillAndItsFailure(t *testing.T) {
	eachScene(t, []way{byProxy, byChat, byTranscript, byBoth, byChatBoth}, func(t *testing.T, s *scene) {
		s.upstream.Script(s.work)
		s.ask(t, s.m, task, finished)
		if !slices.ContainsFunc(s.upstream.Requests(), func(r model.Request) bool { return strings.Contains(r.Body, "Check the log first.") }) {
			t.Error("the skill's text never reached the model")
		}
		stored := s.stored(1)[0]
		wantTask(t, stored)

		var shown rig.Session
		s.m.JSON(&shown, "sessions", "show", stored.ID)
		wantTask(t, shown)
	})
}

func TestASubagentIsTiedToItsParent(t *testing.T) {
	eachScene(t, []way{byProxy, byTranscript, byBoth}, func(t *testing.T, s *scene) {
		s.upstream.Script(s.delegate(t.Context().Done()))
		s.ask(t, s.m, task, finished)

		stored := s.stored(2)
		if stored[0].Parent != "" {
			slices.Reverse(stored)
		}
		parent, child := stored[0], stored[1]
		if parent.Parent != "" || child.Parent != parent.ID {
			t.Errorf("%q has the parent %q, and %q has %q", parent.ID, parent.Parent, child.ID, child.Parent)
		}
		// The subagent's last reply may come after its parent has left.
		if len(parent.Turns) != 2 || parent.Turns[0].Prompt != task || len(child.Turns) == 0 || len(child.Turns) > 2 {
			t.Fatalf("want each with only its own turns, got\n%+v\n%+v", parent, child)
		}
		wantFailure(t, child.Turns[0])
	})
}

func TestATypedSkillIsAUse(t *testing.T) {
	eachScene(t, []way{byProxy, byTranscript}, func(t *testing.T, s *scene) {
		s.upstream.Script(model.Play(model.Reply{Text: finished}))
		switch s.agent.name {
		case "claude":
			s.ask(t, s.m, "/"+skill+" to staging", finished)
		case "codex":
			s.ask(t, s.m, "$"+skill+" to staging", finished)
		case "hermes":
			typeToHermes(t, s.m, "/"+skill+" to staging", finished)
		}
		turns := s.stored(1)[0].Turns
		if len(turns) != 1 || !strings.Contains(turns[0].Prompt, "to staging") {
			t.Fatalf("want one turn with what was typed, got %+v", turns)
		}
		wantUse(t, turns[0])
	})
}

// typeToHermes types a line, and quits after the answer. Hermes knows its commands only in a chat.
func typeToHermes(t *testing.T, m *rig.Machine, line, answer string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := m.Command(ctx, "sh", inProject(m, "hermes", "chat")...)
	keys, err := cmd.StdinPipe()
	rig.Check(t, err)
	screen, err := cmd.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())

	var shown strings.Builder
	fmt.Fprintln(keys, line)
	for lines := bufio.NewScanner(screen); !strings.Contains(shown.String(), answer) && lines.Scan(); {
		fmt.Fprintln(&shown, lines.Text())
	}
	// It shows a reply as that streams in, and saves it afterwards.
	rig.Eventually(t, func() error {
		if list := m.Sessions(); len(list) == 0 || list[0].Turns == 0 {
			return fmt.Errorf("no turn is recorded, and Hermes showed:\n%s", &shown)
		}
		return nil
	})
	fmt.Fprintln(keys, "/quit")
	_, _ = io.Copy(io.Discard, screen) // Wait has the outcome
	rig.Check(t, cmd.Wait())
}

func TestAnAgentWorksAfterStop(t *testing.T) {
	eachScene(t, []way{byProxy, byBoth}, func(t *testing.T, s *scene) {
		s.upstream.Script(s.work)
		s.ask(t, s.m, task, finished)
		s.m.Stop()

		before := len(s.own.Requests())
		s.own.Script(model.Play())
		s.ask(t, s.m, "Hello", model.Answer)
		if after := s.own.Requests()[before:]; !lists(after, skill) {
			t.Errorf("its own model got %d requests, none with the skill", len(after))
		}

		// The session that was open at the stop is not lost.
		s.m.MustRun("sessions", "flush")
		stored := s.group.Sessions()
		i := slices.IndexFunc(stored, func(s rig.Session) bool { return s.Turns[0].Prompt == task })
		if i < 0 {
			t.Fatalf("the group has only %+v", stored)
		}
		wantTask(t, stored[i])
	})
}
