package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// brood leaves a plain child, one in its own session with no environment, and an orphan. All hold its output open.
const brood = `sleep 60 & echo $!; env -i setsid sleep 60 & echo $!; (setsid sh -c 'sleep 60 & echo $!' &) | head -1; echo $$; `

func TestMain(m *testing.M) {
	if script := os.Getenv("OWNER_SCRIPT"); script != "" {
		os.Exit(owner(script))
	}
	os.Exit(m.Run())
}

// owner is a program that runs a script in a scratch directory.
func owner(script string) int {
	dir, remove, err := Scratch()
	if err == nil {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader("input\n"), os.Stdout, os.Stderr
		err = errors.Join(Run(context.Background(), cmd, filepath.SplitList(os.Getenv("OWNER_HIDES"))...), remove())
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// ownerCommand runs as an ordinary user, since root ignores modes and needs no user namespace.
func ownerCommand(t *testing.T, script string) (cmd *exec.Cmd, temp string) {
	temp = openDir(t)
	cmd = exec.Command("/proc/self/exe")
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "TMPDIR=" + temp, "OWNER_SCRIPT=" + script, "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: 4321, Gid: 4321}
	}
	return cmd, temp
}

func openDir(t *testing.T) string {
	dir := t.TempDir()
	if err := errors.Join(os.Chmod(dir, 0o777), os.Chmod(filepath.Dir(dir), 0o755)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func living(t *testing.T, pids string) (left []int) {
	t.Helper()
	if len(strings.Fields(pids)) != 4 {
		t.Fatalf("the brood printed %q", pids)
	}
	for word := range strings.FieldsSeq(pids) {
		if pid, _ := strconv.Atoi(word); syscall.Kill(pid, 0) == nil {
			left = append(left, pid)
		}
	}
	return left
}

func empty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	var out Output
	cmd := exec.Command("sh", "-c", brood+"exit 7")
	cmd.Stdout = &out
	err := Run(t.Context(), cmd)
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != 7 {
		t.Errorf("error %v, want exit status 7", err)
	}
	if left := living(t, out.String()); left != nil {
		t.Errorf("still running: %v", left)
	}
}

func TestNothingOutlivesTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var out Output
	go func() {
		for ctx.Err() == nil && strings.Count(out.String(), "\n") < 4 {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	cmd := exec.Command("sh", "-c", "trap '' TERM; "+brood+"sleep 60")
	cmd.Stdout = &out
	if err := Run(ctx, cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want the context's", err)
	}
	if left := living(t, out.String()); left != nil {
		t.Errorf("still running: %v", left)
	}
}

func TestNothingOutlivesAKilledOwner(t *testing.T) {
	cmd, temp := ownerCommand(t, "echo key >login; "+brood+`d=$PWD; while :; do mkdir -p "$d/again"; done`)
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pids, lines := "", bufio.NewScanner(stdout)
	for i := 0; i < 4 && lines.Scan(); i++ {
		pids += lines.Text() + " "
	}
	if len(living(t, pids)) != 4 || empty(temp) {
		t.Error("the brood or its directory is missing before the kill")
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	_ = cmd.Wait()
	for deadline := time.Now().Add(20 * time.Second); living(t, pids) != nil || !empty(temp); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still running: %v; directory removed: %v", living(t, pids), empty(temp))
		}
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	err := Run(t.Context(), exec.Command("sh", "-c", "kill -9 0"))
	if exit, ok := errors.AsType[*ExitError](err); !ok || *exit != (ExitError{-1, "killed"}) {
		t.Errorf("a signal gave %v", err)
	}
	for _, cmd := range []*exec.Cmd{exec.Command("/no/such/program"), exec.Command("sh", "-c", "kill -9 $PPID; exec sleep 60")} {
		err = Run(t.Context(), cmd)
		if _, exited := errors.AsType[*ExitError](err); err == nil || exited {
			t.Errorf("%v gave %v", cmd, err)
		}
	}
}

func TestReadOnlyFoldersAreRemoved(t *testing.T) {
	cmd, temp := ownerCommand(t, "stat -c %a .; mkdir -p a/b; touch a/b/c; chmod 0 a/b; chmod 500 a .")
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "700\n" || !empty(temp) {
		t.Errorf("error %v, output %q, removed: %v", err, out, empty(temp))
	}
}

func TestScratchSweepsOnlyWhatIsAbandoned(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	scratch := func() string {
		dir, remove, err := Scratch()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = remove() })
		return dir
	}
	inUse, abandoned := scratch(), filepath.Join(temp, shellPrefix+"1")
	if err := errors.Join(os.MkdirAll(filepath.Join(abandoned, scratchName), 0o700), os.WriteFile(filepath.Join(abandoned, lockName), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	scratch()
	if _, err := os.Stat(abandoned); err == nil {
		t.Error("the abandoned directory is still there")
	}
	if _, err := os.Stat(inUse); err != nil {
		t.Error(err)
	}
}

func TestHiddenPathsLookEmpty(t *testing.T) {
	dir, file := openDir(t), filepath.Join(openDir(t), "answers")
	if err := errors.Join(os.WriteFile(file, []byte("42"), 0o644), os.WriteFile(filepath.Join(dir, "wiki"), nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	cmd, _ := ownerCommand(t, fmt.Sprintf("cat; ls %s; cat %s; grep CapEff /proc/self/status", dir, file))
	probe := exec.Command("unshare", "-Urm", "true")
	probe.SysProcAttr = cmd.SysProcAttr
	if err := probe.Run(); err != nil {
		t.Skip("no user namespaces:", err)
	}
	cmd.Env = append(cmd.Env, "OWNER_HIDES="+dir+":"+file+":"+filepath.Join(dir, "wiki"))
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "input\nCapEff:\t0000000000000000\n" {
		t.Errorf("error %v, output %q", err, out)
	}
	if empty(dir) {
		t.Error("it is hidden from us too")
	}
}

func TestCommandRunsWhereHidingFails(t *testing.T) {
	cmd, _ := ownerCommand(t, "cat")
	cmd.Env = append(cmd.Env, "OWNER_HIDES=/dev/null/below")
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "input\n" {
		t.Errorf("error %v, output %q", err, out)
	}
}
