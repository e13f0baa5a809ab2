//go:build linux

package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// commandLimit turns a hang into a failure that names the command.
const commandLimit = 3 * time.Minute

// A Machine is one person's computer: a home, and at most one daemon.
type Machine struct {
	Name  string
	Home  Dir
	State Dir // ~/.skillclaw

	// The agents' skills folders. An agent is installed once its folder exists.
	Claude, Codex, Hermes Dir

	// Env is the whole environment of every command. Later entries win.
	Env []string

	t    testing.TB
	root Dir
	user *syscall.Credential
	pid  int // the daemon's, when last seen
}

// NewMachine makes a machine for the named person, with some of the agents
// "claude", "codex" and "hermes" installed. When the test ends it stops the
// daemon, and fails the test for a data race or a mount that was left behind.
func NewMachine(t testing.TB, name string, agents ...string) *Machine {
	t.Helper()
	return NewMachineIn(t, TempDir(t), name, agents...)
}

// NewMachineIn is NewMachine with the home at root/name, where it may be already.
func NewMachineIn(t testing.TB, root Dir, name string, agents ...string) *Machine {
	t.Helper()
	dependOnSources()
	home := root.Mkdir(name)
	m := &Machine{
		Name:   name,
		Home:   home,
		State:  home.Sub(".skillclaw"),
		Claude: home.Sub(".claude/skills"),
		Codex:  home.Sub(".codex/skills"),
		Hermes: home.Sub(".hermes/skills"),
		Env: []string{
			"HOME=" + home.Path,
			"USER=" + name,
			"PATH=" + filepath.Dir(Binary()) + ":" + os.Getenv("PATH"),
			"TMPDIR=" + root.Mkdir("tmp").Path,
			"GIT_CONFIG_NOSYSTEM=1",
			"AWS_EC2_METADATA_DISABLED=true",
			// A daemon has no terminal to report a race on.
			"GORACE=atexit_sleep_ms=0 log_path=" + root.Join("race"),
		},
		t:    t,
		root: root,
	}
	for _, agent := range agents {
		home.Mkdir("." + agent + "/skills")
	}
	t.Cleanup(m.close)
	return m
}

// Setenv sets a variable for the commands that follow.
func (m *Machine) Setenv(key, value string) { m.Env = append(m.Env, key+"="+value) }

// RunAs hands the machine's files to another user, who runs all later commands.
func (m *Machine) RunAs(id int) {
	m.t.Helper()
	NeedRoot(m.t)
	Check(m.t, filepath.WalkDir(m.root.Path, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, id, id))
	}))
	m.user = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
}

// Command prepares any program to run in the machine's home and environment.
func (m *Machine) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = m.Home.Path, m.Env
	// A session of its own keeps the developer's terminal out of reach.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: m.user, Setsid: true}
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Err            error // nil if it exited with 0
}

func (r Result) String() string { return r.Stdout + r.Stderr }

// Exec runs any program to its end.
func (m *Machine) Exec(program string, args ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := m.Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %s %s: %w\n%s%s", m.Name, filepath.Base(program), strings.Join(args, " "),
			errors.Join(err, ctx.Err()), &stdout, &stderr)
	}
	return Result{stdout.String(), stderr.String(), err}
}

// Run runs skillclaw, whatever comes of it.
func (m *Machine) Run(args ...string) Result { return m.Exec(Binary(), args...) }

// MustRun runs skillclaw, requires success and returns the standard output.
func (m *Machine) MustRun(args ...string) string {
	m.t.Helper()
	result := m.Run(args...)
	Check(m.t, result.Err)
	return result.Stdout
}

// Fail runs skillclaw, requires an orderly refusal and returns all that it printed.
func (m *Machine) Fail(args ...string) string {
	m.t.Helper()
	result := m.Run(args...)
	if result.Err == nil {
		m.t.Fatalf("%s: skillclaw %s should have failed:\n%s", m.Name, strings.Join(args, " "), result)
	}
	var exit *exec.ExitError
	if !errors.As(result.Err, &exit) || !exit.Exited() || result.Stderr == "" || strings.Contains(result.Stderr, "\ngoroutine ") {
		m.t.Fatalf("want a refusal with a message, got %v", result.Err)
	}
	return result.String()
}

// Sh runs a shell script in dir, requires success and returns the standard output.
func (m *Machine) Sh(dir Dir, script string) string {
	m.t.Helper()
	// The shell changes folder itself: a child that did so before exec would
	// stall this whole process on a slow mount.
	result := m.Exec("sh", "-ec", `cd "$0"; `+script, dir.Path)
	Check(m.t, result.Err)
	return result.Stdout
}
