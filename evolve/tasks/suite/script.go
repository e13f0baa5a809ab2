package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"skillclaw/evolve/tasks/suite/python"
	"skillclaw/platform/process"
)

const scriptLimit = 60 * time.Second

// scriptOutput runs the agent's script. The remark helps to explain a wrong output.
func scriptOutput(ctx context.Context, sandbox, script string, limit time.Duration) (text, remark string, _ error) {
	if err := checkScript(sandbox, script); errors.Is(err, missing) {
		// For WikiSkill this is a script that prints nothing.
		return "", fmt.Sprintf(" %s %s.", script, missing), nil
	} else if err != nil {
		return "", "", err
	}
	program, err := findPython(ctx)
	if err != nil {
		return "", "", err
	}
	home, remove, err := process.Scratch()
	if err != nil {
		return "", "", err
	}
	defer func() { _ = remove() }() // the next Scratch tries again

	running, stop := context.WithTimeout(ctx, limit)
	defer stop()
	stdout, stderr := &head{full: stop}, &tail{}
	err = runScript(running, []string{program, script}, sandbox, scriptEnv(home), stdout, stderr)
	switch {
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case len(stdout.data) > maxOutput:
		return "", "", fault("printed more than 8 MB")
	case running.Err() != nil:
		return "", "", fault(fmt.Sprintf("did not end within %g s", limit.Seconds()))
	case err != nil:
		return "", "", fmt.Errorf("running %s: %w", script, err)
	case !utf8.Valid(stdout.data):
		return "", "", fault("printed something other than UTF-8")
	case len(stderr.data) > 0:
		remark = " Its errors end with " + quote(python.Decode(stderr.data)) + "."
	}
	return python.Decode(stdout.data), remark, nil
}

// checkScript keeps Python from a link out of the sandbox, and from a FIFO. It can run a folder.
func checkScript(sandbox, script string) error {
	root, err := openSandbox(sandbox)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(script)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return irregular
	}
	return blame(err)
}

// runScript fails only if the program could not be run: its exit code does not count.
func runScript(ctx context.Context, argv []string, dir string, env []string, stdout, stderr io.Writer) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, stdout, stderr
	if err := process.Run(ctx, cmd); !errors.As(err, new(*process.ExitError)) {
		return err
	}
	return nil
}

// scriptEnv leaves out the user's keys and home, since a model wrote the script.
func scriptEnv(home string) []string {
	env := []string{"PYTHONUTF8=1", "PYTHONDONTWRITEBYTECODE=1"}
	for _, name := range []string{"HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"} {
		env = append(env, name+"="+home)
	}
	for _, name := range []string{"PATH", "PATHEXT", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// findPython asks Python where it really is. What is on the PATH may be a version
// manager's shim, which needs the user's environment, or a stub that only offers to install.
func findPython(ctx context.Context) (string, error) {
	names := []string{"python3"}
	if runtime.GOOS == "windows" {
		names = append(names, "python", "py")
	}
	ctx, stop := context.WithTimeout(ctx, scriptLimit)
	defer stop()
	var failures error
	for _, name := range names {
		cmd := exec.CommandContext(ctx, name, "-I", "-c", "import sys; sys.stdout.buffer.write(sys.executable.encode())")
		cmd.WaitDelay = time.Second
		out, err := cmd.Output()
		if program := strings.TrimSpace(string(out)); err == nil && filepath.IsAbs(program) {
			return program, nil
		}
		failures = errors.Join(failures, err, ctx.Err())
	}
	return "", errors.Join(errors.New("the code_stdout grader needs a working python3 on the PATH; install Python 3"), failures)
}

// A head keeps one byte more than maxOutput, and then calls full.
type head struct {
	data []byte
	full func()
}

func (h *head) Write(p []byte) (int, error) {
	if h.data = append(h.data, p[:min(len(p), maxOutput+1-len(h.data))]...); len(h.data) > maxOutput {
		h.full()
	}
	return len(p), nil
}

// A tail keeps the last few lines, where a traceback names the error.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	t.data = t.data[max(len(t.data)-400, 0):]
	return len(p), nil
}
