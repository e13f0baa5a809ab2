//go:build linux

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

// Missing skips a test that this computer can't run. In CI it fails instead,
// because there a skip would pass unseen.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	why := fmt.Sprintf(format, args...)
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must run this test, but %s", why)
	}
	t.Skip(why)
}

// NeedTools requires programs on the PATH.
func NeedTools(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			Missing(t, "%s is not installed", name)
		}
	}
}

// NeedFUSE requires that this user can mount.
func NeedFUSE(t testing.TB) {
	t.Helper()
	dev, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		Missing(t, "FUSE is not available: %v", err)
	}
	Check(t, dev.Close())
	if os.Geteuid() == 0 {
		NeedRoot(t)
	} else {
		NeedTools(t, "fusermount3")
	}
}

// NeedLinuxMount skips a test, saying why, when the binary has the macOS mount in place of Linux's own.
func NeedLinuxMount(t testing.TB, why string) {
	t.Helper()
	if portableMount {
		t.Skip("the portable mount " + why)
	}
}

// NeedRoot requires the right to mount things in a private namespace.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can set this test up")
	}
	if !hasNamespace(unix.CLONE_NEWNS) {
		Missing(t, "root may not mount here")
	}
}

// NeedLoopbackOnly requires that Main got the network namespace it was asked for.
func NeedLoopbackOnly(t testing.TB) {
	t.Helper()
	if !hasNamespace(unix.CLONE_NEWNET) {
		Missing(t, "there is no private network namespace, which takes root")
	}
}

// Corpus returns the folder that holds the libraries of real skills.
func Corpus(t testing.TB) Dir {
	t.Helper()
	path := os.Getenv("SKILLCLAW_TEST_CORPUS")
	if path == "" {
		Missing(t, "SKILLCLAW_TEST_CORPUS is not set")
	}
	return Dir{t, path}
}
