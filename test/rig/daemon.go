//go:build linux

package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A Mode is a way of serving a folder, as status names it.
type Mode string

// The two modes must behave alike.
const (
	FUSE  Mode = "fuse"
	Plain Mode = "plain"
)

// BothModes runs a test once in each mode, in parallel with all other tests.
func BothModes(t *testing.T, test func(t *testing.T, mode Mode)) {
	t.Parallel()
	for _, mode := range []Mode{FUSE, Plain} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			if mode == FUSE {
				NeedFUSE(t)
			}
			test(t, mode)
		})
	}
}

// Mount runs `mount --daemon` with any further arguments, and requires that
// every folder is then served in the given mode.
func (m *Machine) Mount(mode Mode, args ...string) {
	m.t.Helper()
	if mode == Plain {
		args = append([]string{"--plain"}, args...)
	} else {
		NeedFUSE(m.t)
	}
	m.MustRun(append([]string{"mount", "--daemon"}, args...)...)
	m.WantMode(mode)
}

// WantMode requires that status and the kernel agree on how the folders are served.
func (m *Machine) WantMode(mode Mode) {
	m.t.Helper()
	status := m.Status()
	if !status.Running || len(status.Folders) == 0 {
		m.t.Fatalf("%s: nothing is served: %+v", m.Name, status)
	}
	for _, folder := range status.Folders {
		path, err := filepath.EvalSymlinks(folder.Path)
		if err != nil {
			path = folder.Path // another user's mount is closed even to root
		}
		mode := mode
		if filepath.Base(filepath.Dir(filepath.Dir(path))) == "profiles" {
			mode = Plain // a Hermes profile is never mounted over
		}
		if mounted := slices.Contains(fuseMounts(m.t), path); folder.Mode != mode || mounted != (mode == FUSE) {
			m.t.Fatalf("%s: %s has mode %q and mounted=%t, want mode %q", m.Name, path, folder.Mode, mounted, mode)
		}
	}
}

// Join configures a group in a shared folder. It applies at the next start.
func (m *Machine) Join(store Dir, group string) {
	m.t.Helper()
	m.MustRun("config", "sharing.backend", "local")
	m.MustRun("config", "sharing.local_root", store.Path)
	m.MustRun("config", "sharing.group_id", group)
	m.MustRun("config", "sharing.enabled", "true")
}

// Sync returns once every save has been taken and sent, and every update
// received. Call it before asserting that something did not happen.
func (m *Machine) Sync() {
	m.t.Helper()
	m.MustRun("skills", "sync")
}

// Stop ends the daemon in good order.
func (m *Machine) Stop() {
	m.t.Helper()
	m.MustRun("stop")
}

// Kill ends the daemon with SIGKILL, and waits until it is dead and its folders
// have been given back.
func (m *Machine) Kill() {
	m.t.Helper()
	// Asking takes time, and the caller may want to catch the daemon at work.
	if !isOurs(m.pid) && !m.Status().Running {
		m.t.Fatalf("%s: there is no daemon to kill", m.Name)
	}
	if !isOurs(m.pid) {
		m.t.Fatalf("%s: status gives pid %d, which is not skillclaw", m.Name, m.pid)
	}
	Check(m.t, unix.Kill(m.pid, unix.SIGKILL))
	AwaitExit(m.t, m.pid)
	Eventually(m.t, m.Unmounted)
}

// Helper returns the pid of the daemon's child, which unmounts the folders if
// the daemon dies. If the child is being restarted, it waits for the new one.
func (m *Machine) Helper() (pid int) {
	m.t.Helper()
	daemon := m.Status().PID
	Eventually(m.t, func() error {
		lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", daemon))
		for _, list := range lists {
			data, _ := os.ReadFile(list) // its thread may have ended
			if _, err := fmt.Sscan(string(data), &pid); err == nil && isOurs(pid) {
				return nil
			}
		}
		return errors.Join(fmt.Errorf("%s: daemon %d has no helper", m.Name, daemon), err)
	})
	return pid
}

// AwaitExit waits until no thread of a process is running.
func AwaitExit(t testing.TB, pid int) {
	t.Helper()
	Eventually(t, func() error {
		if Alive(pid) {
			return fmt.Errorf("process %d is still running", pid)
		}
		return nil
	})
}

// Alive reports whether any thread of a process is still running.
func Alive(pid int) bool {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	zombie := strings.Contains(string(data), "State:\tZ") && strings.Contains(string(data), "Threads:\t1\n")
	return err == nil && !zombie
}

// isOurs reports whether a process runs this test run's own copy of the binary.
func isOurs(pid int) bool {
	exe, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return exe == Binary() || exe == ServerBinary()
}

// Unmounted returns an error if a FUSE mount is anywhere on the machine.
func (m *Machine) Unmounted() error {
	if mounts := m.mounts(); len(mounts) > 0 {
		return fmt.Errorf("%s: still mounted: %v", m.Name, mounts)
	}
	return nil
}

func (m *Machine) mounts() []string {
	return slices.DeleteFunc(fuseMounts(m.t), func(path string) bool {
		return !strings.HasPrefix(path, m.root.Path+"/")
	})
}

func fuseMounts(t testing.TB) []string {
	table, err := os.ReadFile("/proc/self/mounts")
	Check(t, err)
	var paths []string
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); strings.HasPrefix(fields[2], "fuse") {
			paths = append(paths, strings.ReplaceAll(fields[1], `\040`, " "))
		}
	}
	return paths
}

func (m *Machine) close() {
	if err := m.Run("stop").Err; err != nil {
		m.t.Error(err)
		if isOurs(m.pid) {
			_ = unix.Kill(m.pid, unix.SIGKILL)
		}
	}
	for _, path := range m.mounts() {
		m.t.Errorf("%s: %s is still mounted after stop", m.Name, path)
		if unix.Unmount(path, unix.MNT_DETACH) != nil {
			_ = exec.Command("fusermount3", "-uz", path).Run()
		}
	}
	races, _ := filepath.Glob(m.root.Join("race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		m.t.Errorf("%s: data race:\n%s", m.Name, report)
	}
	if m.t.Failed() {
		const tail = 16 << 10
		log, _ := os.ReadFile(m.State.Join("skillclaw.log"))
		crashes, _ := os.ReadFile(m.State.Join("crash.log"))
		m.t.Logf("%s's log:\n%s%.8000s", m.Name, log[max(0, len(log)-tail):], crashes)
	}
}
