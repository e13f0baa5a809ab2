//go:build linux

package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

func TestALostHelperIsReplaced(t *testing.T) {
	t.Parallel()
	// The daemon gives a stopped helper ten seconds to answer.
	for name, signal := range map[string]unix.Signal{"killed": unix.SIGKILL, "stopped": unix.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := solo(t, rig.FUSE)
			seed(m, "deploy")
			pid, helper := m.Status().PID, m.Helper()
			rig.Check(t, unix.Kill(helper, signal))

			edited := m.Claude.Edit("deploy", 3, "Edited with no helper.")
			m.Codex.Await("deploy/SKILL.md", edited)
			rig.AwaitExit(t, helper)
			m.Helper()
			seed(m, "review")
			m.WantMode(rig.FUSE)
			wantEqual(t, "the daemon's pid", m.Status().PID, pid)
			wantCalm(t, m)

			m.Kill() // only the new helper can give the folders back
			m.Codex.Want("deploy/SKILL.md", edited)
		})
	}
}

func TestMountClearsWhatADaemonKilledWithItsHelperLeft(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.FUSE)
	text := seed(m, "deploy")
	pid, helper := m.Status().PID, m.Helper()
	m.Claude.Mkdir("new") // the kernel can no longer answer for the root from its cache

	rig.Check(t, unix.Kill(pid, unix.SIGSTOP)) // so that it starts no other helper
	rig.Check(t, unix.Kill(helper, unix.SIGKILL))
	rig.Check(t, unix.Kill(pid, unix.SIGKILL))
	rig.AwaitExit(t, pid)
	rig.AwaitExit(t, helper)
	if m.Unmounted() == nil {
		t.Fatal("no dead mount was left to clear")
	}

	m.Mount(rig.FUSE)
	m.Claude.Want("deploy/SKILL.md", text)
	seed(m, "review")
}
