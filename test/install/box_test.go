//go:build install && linux

package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.LoopbackOnly) }

// A box is a machine with systemd, on which ann is logged in. Scripts run on it as her or as root.
type box struct {
	t       *testing.T
	scratch rig.Dir
	init    *exec.Cmd
	cgroup  string
}

func boot(t *testing.T) *box {
	rig.NeedRoot(t)
	rig.NeedTools(t, "systemctl", "nsenter", "setpriv", "ip", "fusermount3")
	b := &box{t: t, scratch: rig.TempDir(t)}
	// An overlay's upper layer can't be inside its lower one.
	rig.Check(t, unix.Mount("tmpfs", b.scratch.Path, "tmpfs", 0, ""))
	t.Cleanup(func() {
		b.powerOff()
		rig.Check(t, unix.Unmount(b.scratch.Path, unix.MNT_DETACH))
	})
	b.powerOn()
	return b
}

// ownCgroup returns the directory of this process's group in the unified hierarchy.
func ownCgroup(t *testing.T) string {
	membership, err := os.ReadFile("/proc/self/cgroup")
	rig.Check(t, err)
	_, path, _ := strings.Cut("\n"+string(membership), "\n0::")
	for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		var st unix.Statfs_t
		if unix.Statfs(root, &st) == nil && st.Type == unix.CGROUP2_SUPER_MAGIC && st.Flags&unix.ST_RDONLY == 0 {
			return filepath.Join(root, strings.TrimSpace(path))
		}
	}
	rig.Missing(t, "there is no cgroup2 in which to make a group for systemd")
	return ""
}

func (b *box) powerOn() {
	var err error
	b.cgroup, err = os.MkdirTemp(ownCgroup(b.t), "skillclaw-test")
	rig.Check(b.t, err)
	rig.Check(b.t, os.Chmod(b.cgroup, 0o755))
	group, err := os.Open(b.cgroup)
	rig.Check(b.t, err)
	defer group.Close()
	b.init = exec.Command("sh", "boot.sh", b.scratch.Path)
	b.init.Env, b.init.Stderr = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}, os.Stderr
	b.init.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC, Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP,
		UseCgroupFD: true, CgroupFD: int(group.Fd()), Setsid: true,
	}
	rig.Check(b.t, b.init.Start())
	rig.Eventually(b.t, func() error {
		// Until it is systemd, its root may still be the host's.
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", b.init.Process.Pid)); string(name) != "systemd\n" {
			return fmt.Errorf("the box's first process is %q", name)
		}
		return b.try("ann", "systemctl --user is-active default.target").Err
	})
}

// powerOff ends every process at once, as a power cut would.
func (b *box) powerOff() {
	if b.init != nil && b.init.Process != nil {
		_ = b.init.Process.Kill()
		_ = b.init.Wait()
	}
	var groups []string
	_ = filepath.WalkDir(b.cgroup, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return nil
	})
	for _, group := range slices.Backward(groups) {
		rig.Eventually(b.t, func() error { return os.Remove(group) })
	}
}

// path returns where the test finds a file of the box.
func (b *box) path(name string) string {
	return fmt.Sprintf("/proc/%d/root%s", b.init.Process.Pid, name)
}

// copyIn gives the box a file or a folder, which anyone may read.
func (b *box) copyIn(from, to string) {
	b.t.Helper()
	if out, err := exec.Command("cp", "-r", "--no-preserve=ownership", from, b.path(to)).CombinedOutput(); err != nil {
		b.t.Fatalf("%v: %s", err, out)
	}
	b.root("chmod -R a+rX '" + to + "'")
}

func (b *box) try(user, script string) rig.Result {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	args := []string{"--target", fmt.Sprint(b.init.Process.Pid), "--mount", "--pid", "--net", "--uts", "--ipc", "--root", "--wd"}
	env := []string{"HOME=/root", "USER=root", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	if user == "ann" {
		args = append(args, "setpriv", "--reuid=4242", "--regid=4242", "--clear-groups")
		env = []string{"HOME=/home/ann", "USER=ann", "XDG_RUNTIME_DIR=/run/user/4242", "PATH=/home/ann/.local/bin:/usr/local/bin:/usr/bin:/bin"}
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "nsenter", append(args, "sh", "-ec", "cd; "+script)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, &stdout, &stderr, 5*time.Second
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %s: %w\n%s%s", user, script, errors.Join(err, ctx.Err()), &stdout, &stderr)
	}
	return rig.Result{Stdout: stdout.String(), Stderr: stderr.String(), Err: err}
}

func (b *box) must(user, script string, parts []string) string {
	b.t.Helper()
	result := b.try(user, script)
	rig.Check(b.t, result.Err)
	b.want(result, parts)
	return result.Stdout
}

func (b *box) want(result rig.Result, parts []string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(result.String(), part) {
			b.t.Fatalf("want %q in:\n%s", part, result)
		}
	}
}

// ann runs a script that must succeed, and print some things.
func (b *box) ann(script string, parts ...string) string {
	b.t.Helper()
	return b.must("ann", script, parts)
}

func (b *box) root(script string, parts ...string) {
	b.t.Helper()
	b.must("root", script, parts)
}

// refused runs a script of ann's that must fail, and say some things.
func (b *box) refused(script string, parts ...string) {
	b.t.Helper()
	result := b.try("ann", script)
	if result.Err == nil {
		b.t.Fatalf("%s should have failed:\n%s", script, result)
	}
	b.want(result, parts)
}

// eventually waits until a script of ann's succeeds.
func (b *box) eventually(script string) {
	b.t.Helper()
	rig.Eventually(b.t, func() error { return b.try("ann", script).Err })
}

func (b *box) status() (s rig.Status) {
	b.t.Helper()
	rig.Check(b.t, json.Unmarshal([]byte(b.ann("skillclaw status --json")), &s))
	return s
}
