//go:build linux

package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// These tell the re-executed test binary what its parent prepared.
const (
	envScratch    = "SKILLCLAW_RIG_SCRATCH"
	envNamespaces = "SKILLCLAW_RIG_NAMESPACES"
	envSources    = "SKILLCLAW_RIG_SOURCES"
)

// An Option changes how Main isolates the tests.
type Option int

// LoopbackOnly also gives the tests a network namespace with no way out.
const LoopbackOnly Option = 1

// Main builds the binary, runs the tests in a child process and exits. Where it
// is allowed, the child gets a mount namespace of its own, so that not even a
// test that panics can leave a mount behind.
func Main(m *testing.M, options ...Option) {
	unix.Umask(0o022) // tests compare permissions
	run := func() (int, error) { return supervise(options) }
	if os.Getenv(envScratch) != "" {
		run = func() (int, error) { return runTests(m) }
	}
	code, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

// Binary returns the path of the skillclaw that Main built.
func Binary() string { return filepath.Join(os.Getenv(envScratch), "bin", "skillclaw") }

func supervise(options []Option) (int, error) {
	scratch, err := os.MkdirTemp("", "rig")
	if err != nil {
		return 0, err
	}
	defer removeAll(scratch)
	// Some tests run the binary as another user.
	if err := errors.Join(os.Chmod(scratch, 0o755), os.Setenv(envScratch, scratch)); err != nil {
		return 0, err
	}
	if err := build(); err != nil {
		return 0, err
	}
	defer killStrays()

	namespaces := uintptr(unix.CLONE_NEWNS)
	if slices.Contains(options, LoopbackOnly) {
		namespaces |= unix.CLONE_NEWNET
	}
	child, err := reexec(namespaces)
	if errors.Is(err, unix.EPERM) {
		child, err = reexec(0)
	}
	if err != nil {
		return 0, err
	}
	var exit *exec.ExitError
	if err := child.Wait(); !errors.As(err, &exit) || !exit.Exited() {
		return 0, err
	}
	return exit.ExitCode(), nil
}

func build() error {
	const product = "skillclaw/cmd/..."
	args := []string{"build", "-buildvcs=false", "-o", filepath.Dir(Binary()) + "/"}
	if raceEnabled {
		args = append(args, "-race")
	}
	if portableMount {
		args = append(args, "-tags", "portablemount")
	}
	if out, err := exec.Command("go", append(args, product)...).CombinedOutput(); err != nil {
		return fmt.Errorf("building skillclaw: %w\n%s", err, out)
	}
	sources, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", product).Output()
	if err != nil {
		return fmt.Errorf("listing skillclaw's packages: %w", err)
	}
	return os.Setenv(envSources, string(sources))
}

// dependOnSources keeps `go test` from replaying a cached pass after the product
// has changed. It tracks only what a test imports, or opens while it runs.
var dependOnSources = sync.OnceFunc(func() {
	for dir := range strings.Lines(os.Getenv(envSources)) {
		_, _ = os.ReadDir(strings.TrimSpace(dir))
	}
})

func reexec(namespaces uintptr) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d", envNamespaces, namespaces))
	// With Unshareflags, unlike Cloneflags, Go also makes every mount private.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: namespaces, Pdeathsig: unix.SIGKILL}
	return cmd, cmd.Start()
}

func runTests(m *testing.M) (int, error) {
	if hasNamespace(unix.CLONE_NEWNET) {
		if err := raiseLoopback(); err != nil {
			return 0, fmt.Errorf("bringing up loopback: %w", err)
		}
	}
	return m.Run(), nil
}

func hasNamespace(flag int) bool {
	namespaces, _ := strconv.Atoi(os.Getenv(envNamespaces))
	return namespaces&flag != 0
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo)
}

// killStrays ends the daemons of tests that died before their cleanup.
func killStrays() {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && isOurs(pid) {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}
