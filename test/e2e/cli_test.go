//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"skillclaw/test/rig"
)

func TestCommandsWorkInAFreshHome(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	m.Claude.Add("deploy")

	wantEqual(t, "whether a daemon runs", m.Status().Running, false)
	wantText(t, m.MustRun("--help"), "mount", "skills", "status")
	wantText(t, m.MustRun("version"), "skillclaw")
	wantText(t, m.MustRun("completion", "bash"), "skillclaw")
	for _, command := range []string{"status", "logs", "unmount", "stop"} {
		m.MustRun(command)
	}
	// No folder is read until it is mounted, and scripts can't iterate over null.
	wantEqual(t, "the empty list", strings.TrimSpace(m.MustRun("skills", "list", "--json")), "[]")
	wantNoText(t, m.MustRun("status", "--json"), "null")
	awaitStopped(t, m)
}

func TestStatusDescribesTheDaemon(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "deploy")
		status := m.Status()
		wantEqual(t, "whether the pid is alive", rig.Alive(status.PID), true)
		wantEqual(t, "the number of skills", status.Skills, 1)
		for _, folder := range status.Folders {
			wantEqual(t, "the number of skills in "+folder.Path, folder.Listed, 1)
		}
		var fields map[string]any
		m.JSON(&fields, "status")
		for _, key := range []string{"running", "pid", "skills", "unsent", "queued_sessions", "folders", "conflicts", "problems"} {
			if fields[key] == nil {
				t.Errorf("status --json has no %q: %v", key, fields)
			}
		}
		wantText(t, m.MustRun("status"), ".claude/skills", ".codex/skills", string(mode))

		m.Mount(mode)
		wantEqual(t, "the pid after mounting again", m.Status().PID, status.PID)
		m.Stop()
		wantEqual(t, "whether a daemon runs", m.Status().Running, false)
	})
}

func TestCommandsRacingToStartADaemonAllSucceed(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.Plain)
	text := seed(m, "deploy")
	m.Stop()
	var commands sync.WaitGroup
	for range 5 {
		commands.Go(func() {
			if result := m.Run("skills", "show", "deploy"); result.Err != nil || result.Stdout != text {
				t.Errorf("got %q, error %v", result.Stdout, result.Err)
			}
		})
	}
	commands.Wait()
	awaitStopped(t, m)
}

func TestLogsPrintsAndFollowsTheLog(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.Plain)
	seed(m, "deploy")
	wantText(t, m.MustRun("logs"), "deploy")

	follower := m.Command(t.Context(), rig.Binary(), "logs", "-f")
	follower.Stdout = open(t, m.Home.Join("followed"), os.O_WRONLY|os.O_CREATE)
	rig.Check(t, follower.Start())
	t.Cleanup(func() { _ = follower.Wait() }) // the test's context has killed it
	awaitLine := func(word string) {
		rig.Eventually(t, func() error {
			if got := m.Home.Read("followed"); !strings.Contains(got, word) {
				return fmt.Errorf("logs -f has not printed %q:\n%s", word, got)
			}
			return nil
		})
	}
	awaitLine("deploy")
	seed(m, "review")
	awaitLine("review")
}

func TestStateIsPrivateAndCanBeMoved(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude", "codex")
	// Longer than the address of a socket may be.
	m.State = m.Home.Sub(strings.Repeat("deep/", 25) + "state")
	m.Setenv("SKILLCLAW_HOME", m.State.Path)
	m.MustRun("config", "mount.mode", "plain")
	m.Mount(rig.Plain)
	seed(m, "deploy")

	m.Home.WantNo(".skillclaw")
	for _, name := range []string{".", "config.yaml", "cache.db"} {
		wantEqual(t, "others' access to "+name, m.State.Stat(name).Mode().Perm()&0o077, 0)
	}
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	m.Home.Write("a-file", "")
	wantText(t, m.Fail("mont"), "mont")
	wantText(t, m.Fail("skills", "lst"), "lst")
	wantText(t, m.Fail("mount", "--daemon", "--plain", "--agent", "clod"), "clod", "claude")
	wantText(t, m.Fail("mount", "--daemon", "--plain", "a-file"), "a-file")
	awaitStopped(t, m)

	m.Mount(rig.Plain)
	wantText(t, m.Fail("unmount", m.Home.Mkdir("unserved").Path), "unserved")
	m.WantMode(rig.Plain)
}
