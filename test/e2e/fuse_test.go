//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/posixtest"
	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

// No test in this file is parallel. Some replace /dev/fuse for the whole of the
// tests' mount namespace, and the POSIX suite counts this process's descriptors.

// nobody is an ordinary user that every system has.
const nobody = 65534

// posixExceptions are the cases of go-fuse's suite that the mount can't pass.
var posixExceptions = map[string]string{
	"XAttrLarge":          "it needs a larger attribute than ext4 stores, and the mount keeps them in the real files",
	"FcntlFlockLocksFile": "it expects a process to conflict with its own lock, which no local file system does",
}

// linuxCases are those that make calls which only Linux has.
var linuxCases = []string{"Fallocate", "FallocateKeepSize", "Tmpfile"}

func TestTheMountIsAPOSIXFileSystem(t *testing.T) {
	m := rig.NewMachine(t, "ann", "claude")
	m.Mount(rig.FUSE)
	for name := range posixExceptions {
		if posixtest.All[name] == nil {
			t.Errorf("the suite no longer has a case %s", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(posixtest.All)) {
		dir := m.Claude.Mkdir(name)
		t.Run(name, func(t *testing.T) {
			if why, ok := posixExceptions[name]; ok {
				t.Skip(why)
			}
			if slices.Contains(linuxCases, name) {
				rig.NeedLinuxMount(t, "has neither fallocate(2) nor O_TMPFILE, as macOS has not")
			}
			// A case skips itself when it meets a limitation, which would pass unseen.
			defer func() {
				if t.Skipped() {
					t.Error("the case skipped itself: mend the mount, or list it as an exception")
				}
			}()
			posixtest.All[name](t, dir.Path)
		})
	}
}

// replaceFUSEDevice covers /dev/fuse with a node of the test's own, in the
// private mount namespace. The computer's own node is not changed.
func replaceFUSEDevice(t *testing.T, perm fs.FileMode) {
	rig.NeedRoot(t)
	rig.NeedFUSE(t)
	var device unix.Stat_t
	rig.Check(t, unix.Stat("/dev/fuse", &device))

	// The temporary folder's own file system may forbid devices.
	dir := rig.TempDir(t)
	rig.Check(t, unix.Mount("tmpfs", dir.Path, "tmpfs", 0, "size=64k"))
	t.Cleanup(func() { rig.Check(t, unix.Unmount(dir.Path, unix.MNT_DETACH)) })
	node := dir.Join("fuse")
	rig.Check(t, unix.Mknod(node, unix.S_IFCHR, int(device.Rdev)))
	rig.Check(t, os.Chmod(node, perm))
	rig.Check(t, unix.Mount(node, "/dev/fuse", "", unix.MS_BIND, ""))
	t.Cleanup(func() { rig.Check(t, unix.Unmount("/dev/fuse", unix.MNT_DETACH)) })
}

// The mount admits only its owner, so this test does all its work through a shell.
func TestAnOrdinaryUserCanMount(t *testing.T) {
	rig.NeedTools(t, "fusermount3")
	replaceFUSEDevice(t, 0o666)
	m := rig.NewMachine(t, "ann", "claude", "codex")
	deploy := m.Claude.Add("deploy")
	m.Home.WriteMode("store/SKILL.md", rig.Skill("review"), 0o444)
	m.Home.WriteMode("store/run.sh", "#!/bin/sh\necho ran\n", 0o555)
	m.RunAs(nobody)

	m.Mount(rig.FUSE)
	wantEqual(t, "the merged skill", m.Sh(m.Codex, "cat deploy/SKILL.md"), deploy)

	// cp makes each file read-only first, and writes to it afterwards.
	m.Sh(m.Claude, "cp -R ~/store review")
	m.Sync()
	wantEqual(t, "the copy's permissions", m.Sh(m.Claude, "stat -c %a review/SKILL.md"), "444\n")
	wantEqual(t, "the copied skill", m.Sh(m.Codex, "cat review/SKILL.md"), rig.Skill("review"))
	wantEqual(t, "the script's output", m.Sh(m.Codex, "review/run.sh"), "ran\n")
	m.Sh(m.Claude, "if (echo more >>review/SKILL.md); then echo 'wrote to a read-only file'; exit 1; fi")

	// A read-only file still gets updates.
	m.Sh(m.Codex, `sed -i 's/^3\. .*/3. Edited./' review/SKILL.md`)
	m.Sync()
	m.Kill()
	m.Claude.Want("review/SKILL.md", rig.WithStep(rig.Skill("review"), 3, "Edited."))

	m.Mount(rig.FUSE)
	m.MustRun("unmount")
	rig.Check(t, m.Unmounted())
	m.Codex.Want("deploy/SKILL.md", deploy)
}

func TestPlainModeIsChosenWhereFUSEIsRefused(t *testing.T) {
	replaceFUSEDevice(t, 0o600)
	m := rig.NewMachine(t, "ann", "claude", "codex")
	m.Claude.Add("deploy")
	m.RunAs(nobody)

	m.MustRun("mount", "--daemon")
	m.WantMode(rig.Plain)
	m.Claude.Await("deploy/SKILL.md", m.Codex.Edit("deploy", 3, "No mount is needed."))
	m.Stop()

	// Whoever asks for FUSE by name is told, not quietly given something else.
	m.MustRun("config", "mount.mode", "fuse")
	wantText(t, strings.ToLower(m.Fail("mount", "--daemon")), "fuse")
}

func TestADaemonUnderLoadEndsAndGivesItsFoldersBack(t *testing.T) {
	rig.NeedTools(t, "fusermount3")
	replaceFUSEDevice(t, 0o666)
	endings := map[string]func(*rig.Machine){"stop": (*rig.Machine).Stop, "kill": (*rig.Machine).Kill}
	for name, end := range endings {
		for _, user := range []string{"root", "nobody"} {
			t.Run(name+"-"+user, func(t *testing.T) {
				t.Parallel() // only with each other
				m := rig.NewMachine(t, "ann", "claude", "codex")
				text, data := m.Claude.Add("deploy"), noise(256<<10)
				m.Claude.Write("deploy/data.bin", data)
				if user == "nobody" {
					m.RunAs(nobody)
				}
				for range 3 {
					endUnderLoad(t, m, end)
					m.Claude.Want("deploy/SKILL.md", text)
					m.Claude.Want("deploy/data.bin", data)
				}
			})
		}
	}
}

// endUnderLoad mounts, and ends the daemon while workers that are in the mount keep it busy.
func endUnderLoad(t *testing.T, m *rig.Machine, end func(*rig.Machine)) {
	m.Mount(rig.FUSE)
	pid := m.Status().PID
	m.Home.Remove("busy")
	workers := m.Command(t.Context(), "sh", "-c", `cd ~/.claude/skills/deploy || exit
		for i in 1 2; do while cat data.bin >/dev/null; do :; done & done
		while echo x >>journal; do touch data.bin; done &
		while mkdir -p dir && rmdir dir; do :; done &
		i=0; while cp data.bin copy.bin; do [ $((i += 1)) != 20 ] || echo yes >~/busy; done
		wait`)
	abort := abortable(t, pid)
	rig.Check(t, workers.Start())
	defer func() {
		abort() // a worker that waits for a stuck daemon can't be killed
		_ = unix.Kill(-workers.Process.Pid, unix.SIGKILL)
		_ = workers.Wait()
	}()
	m.Home.Await("busy", "yes\n")

	end(m)
	rig.AwaitExit(t, pid)
	rig.Check(t, m.Unmounted())
}

// abortable returns a function that fails every request to a daemon's mounts.
// It opens their controls now, since the number of a connection that has ended is used again.
func abortable(t *testing.T, pid int) (abort func()) {
	connections := rig.TempDir(t)
	rig.Check(t, unix.Mount("fusectl", connections.Path, "fusectl", 0, ""))
	defer func() { rig.Check(t, unix.Unmount(connections.Path, unix.MNT_DETACH)) }()
	table, err := os.ReadFile("/proc/self/mountinfo")
	rig.Check(t, err)
	var controls []*os.File
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, fmt.Sprintf(" skillclaw:%d:", pid)) {
			_, minor, _ := strings.Cut(strings.Fields(line)[2], ":")
			controls = append(controls, open(t, connections.Join(minor+"/abort"), os.O_WRONLY))
		}
	}
	if len(controls) == 0 {
		t.Fatalf("daemon %d has no mount in:\n%s", pid, table)
	}
	return func() {
		for _, control := range controls {
			_, _ = control.WriteString("1")
		}
	}
}
