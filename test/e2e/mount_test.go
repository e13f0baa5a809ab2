//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

func TestMountingKeepsEveryByte(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude")
		m.Claude.Add("deploy")
		m.Claude.WriteMode("deploy/scripts/run.sh", "#!/bin/sh\n", 0o755)
		m.Claude.Write("README.md", "A loose file.\n")
		m.Claude.Write("drafts/idea.txt", "A folder that is no skill.\n")
		m.Claude.Write(".state.json", "{}\n")
		m.Claude.Add(".system/builtin")
		m.Claude.Link("latest", "README.md")
		before := m.Claude.Snapshot()

		m.Mount(mode)
		m.Claude.WantTree(before)
		wantLibrary(t, m, "deploy")

		m.MustRun("unmount")
		rig.Check(t, m.Unmounted())
		m.Claude.WantTree(before)
		awaitStopped(t, m)

		m.Mount(mode)
		m.Kill()
		m.Claude.WantTree(before)

		m.Mount(mode)
		m.Claude.WantTree(before)
		wantVersions(t, m, "deploy", 1)
		wantCalm(t, m)
	})
}

func TestFoldersOutliveAKilledDaemon(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		received := seed(m, "deploy")
		justSaved := m.Claude.Add("review")
		m.Kill()

		m.Codex.Want("deploy/SKILL.md", received)
		m.Claude.Want("review/SKILL.md", justSaved)
		edited := m.Codex.Edit("deploy", 3, "Edited with no daemon.")

		m.Mount(mode)
		m.Claude.Want("deploy/SKILL.md", edited)
		m.Codex.Want("review/SKILL.md", justSaved)
		wantCalm(t, m)
	})
}

func TestAKillInMidUpdateIsNotTakenForAnEdit(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		writeVersion := func(words string) {
			for i := range 100 {
				m.Claude.Write(fmt.Sprintf("manual/pages/%03d.md", i), fmt.Sprintln(words, i))
			}
			m.Claude.Edit("manual", 1, words)
		}
		m.Claude.Add("manual")
		writeVersion("Old.")
		m.Mount(mode)

		writeVersion("New.")
		want := m.Claude.Sub("manual").Snapshot()
		m.Codex.Await("manual/pages/000.md", "New. 0\n")
		m.Kill()

		m.Mount(mode)
		m.Sync()
		m.Claude.Sub("manual").WantTree(want)
		m.Codex.Sub("manual").WantTree(want)
		wantCalm(t, m)
	})
}

func TestFoldersMergeIntoOneLibrary(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex", "hermes")
		m.Claude.Add("deploy")
		m.Codex.Add("review")
		m.Hermes.Add("triage")
		folders := []rig.Dir{m.Claude, m.Codex, m.Hermes}
		for _, folder := range folders {
			folder.Add("everywhere")
		}

		m.Mount(mode)
		for _, folder := range folders {
			wantCatalog(t, folder, "deploy", "everywhere", "review", "triage")
			folder.WantTree(m.Claude.Snapshot())
		}
		wantVersions(t, m, "everywhere", 1)
		wantCalm(t, m)
	})
}

func TestARunningDaemonTakesOnAndReleasesAFolder(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		pid := m.Status().PID
		deploy := seed(m, "deploy")
		extra := m.Home.Mkdir("my skills")
		review := extra.Add("review")

		m.Mount(mode, extra.Path)
		wantEqual(t, "the daemon's pid", m.Status().PID, pid)
		extra.Want("deploy/SKILL.md", deploy)
		m.Codex.Want("review/SKILL.md", review)

		m.MustRun("unmount", extra.Path)
		wantEqual(t, "the number of folders", len(m.Status().Folders), 2)
		seed(m, "later")
		wantCatalog(t, extra, "deploy", "review")
		m.Codex.Want("review/SKILL.md", review)
	})
}

// foreground starts `mount` with no --daemon, its errors going to ~/stderr.
func foreground(t *testing.T, m *rig.Machine) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*rig.Patience)
	t.Cleanup(cancel)
	daemon := m.Command(ctx, rig.Binary(), "mount")
	daemon.Stderr = open(t, m.Home.Join("stderr"), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	rig.Check(t, daemon.Start())
	return daemon
}

func TestAForegroundMountEndsCleanlyOnASignal(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		m.MustRun("config", "mount.mode", string(mode))
		for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM} {
			name := strings.ToLower(unix.SignalName(signal))
			text := m.Claude.Add(name)
			daemon := foreground(t, m)
			m.Codex.Await(name+"/SKILL.md", text)
			m.Sync()
			m.WantMode(mode)

			rig.Check(t, daemon.Process.Signal(signal))
			rig.Check(t, daemon.Wait())
			rig.Check(t, m.Unmounted())
			m.Codex.Want(name+"/SKILL.md", text)
		}
	})
}

func TestStopIsNotHeldUpByAnOpenFile(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		text := seed(m, "deploy")
		pid := m.Status().PID
		open(t, m.Codex.Join("deploy/SKILL.md"), os.O_RDONLY)

		m.Stop()
		rig.Check(t, m.Unmounted())
		m.Codex.Want("deploy/SKILL.md", text)
		rig.AwaitExit(t, pid)
	})
}

// A shell that was in the folder before the mount writes underneath it.
func TestWritesFromBeforeTheMountAreSeen(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		text := m.Claude.Add("deploy")
		shell, err := os.OpenRoot(m.Claude.Path)
		rig.Check(t, err)
		defer shell.Close()
		m.Mount(mode)
		m.Claude.Want("deploy/SKILL.md", text) // now in the kernel's cache

		text = rig.WithStep(text, 3, "Written underneath.")
		rig.Check(t, shell.WriteFile("deploy/SKILL.md", []byte(text), 0o644))
		m.Claude.Await("deploy/SKILL.md", text)
		m.Codex.Await("deploy/SKILL.md", text)
	})
}

func TestTwoAgentsWithOneFolderAreServedOnce(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude")
		text := m.Claude.Add("deploy")
		m.Home.Link(".codex/skills", m.Claude.Path)

		m.Mount(mode)
		wantEqual(t, "the number of folders", len(m.Status().Folders), 1)
		m.Codex.Want("deploy/SKILL.md", text)
		wantEqual(t, "the type of Codex's folder", m.Home.Stat(".codex/skills").Mode().Type(), fs.ModeSymlink)
		wantCalm(t, m)
	})
}

func TestASecondDaemonIsToldWhoOwnsTheFolder(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		owner := solo(t, mode)
		pid := strconv.Itoa(owner.Status().PID)
		other := rig.NewMachine(t, "bob")
		other.Home.Link("alias", owner.Claude.Path)

		wantText(t, other.Fail("mount", "--daemon", owner.Claude.Path), pid)
		wantText(t, other.Fail("mount", "--daemon", "--plain", other.Home.Join("alias")), pid)

		owner.WantMode(mode)
		seed(owner, "deploy")
	})
}

func TestAForegroundMountRefusesToBeSuspended(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		m.MustRun("config", "mount.mode", string(mode))
		text := m.Claude.Add("deploy")
		daemon := foreground(t, m)
		m.Codex.Await("deploy/SKILL.md", text)

		// The kernel never suspends a session leader for this signal, so only the message shows that it was caught.
		rig.Check(t, daemon.Process.Signal(unix.SIGTSTP))
		rig.Eventually(t, func() error {
			if got := m.Home.Read("stderr"); !strings.Contains(got, "Suspending would freeze") {
				return fmt.Errorf("no refusal in %q", got)
			}
			return nil
		})
		seed(m, "review")
		m.WantMode(mode)
		m.Stop()
		rig.Check(t, daemon.Wait())
	})
}

func TestAnAgentsHomeIsRefusedAsAFolder(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude")
		m.MustRun("config", "mount.mode", string(mode))
		m.Claude.Add("deploy")
		home := m.Home.Sub(".claude")
		before := home.Snapshot()

		for _, path := range []string{home.Path, ".claude/"} {
			wantText(t, m.Fail("mount", "--daemon", path), "home of claude", m.Claude.Path)
		}
		awaitStopped(t, m)
		home.WantTree(before)
	})
}

func TestAFolderIsServedAfreshWhenItsAgentsHomeIsMovedAside(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		old := seed(m, "deploy")
		m.Home.Rename(".claude", ".claude.bak")

		m.Codex.Await("review/SKILL.md", m.Claude.Add("review"))
		m.Claude.Await("deploy/SKILL.md", old)
		m.WantMode(mode)
		wantCalm(t, m)

		m.Stop()
		rig.Check(t, m.Unmounted())
		m.Home.Sub(".claude.bak/skills").WantTree(rig.Tree{"deploy/SKILL.md": {Data: old}})
	})
}

func TestAShellLeftInAnUnmountedFolderSeesChanges(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		text := seed(m, "deploy")
		shell, err := os.OpenRoot(m.Claude.Join("deploy"))
		rig.Check(t, err)
		defer shell.Close()
		sees := func(want string) error {
			got, err := shell.ReadFile("SKILL.md")
			if err == nil && string(got) != want {
				return fmt.Errorf("the shell reads %q, want %q", got, want)
			}
			return err
		}
		rig.Consistently(t, quiet, func() error { return sees(text) }) // until it is firmly in the kernel's cache

		m.MustRun("unmount", m.Claude.Path)
		edited := m.Claude.Edit("deploy", 3, "Edited on the bare folder.")
		rig.Eventually(t, func() error { return sees(edited) })
	})
}

func TestMountWorksInTheInstantAfterAKill(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		m.MustRun("config", "mount.mode", string(mode))
		for range 3 {
			m.Sh(m.Home, fmt.Sprintf("kill -9 %d; skillclaw mount --daemon", m.Status().PID))
			m.WantMode(mode)
		}
	})
}
