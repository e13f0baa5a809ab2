package daemon

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/gofrs/flock"

	"skillclaw/platform/agents/route"
	"skillclaw/platform/idle"
)

// WatchdogCommand is the argument that makes this program call RunWatchdog.
const WatchdogCommand = "watchdog"

// watchdog is a child that points the agents back if the daemon dies, so that they work without it.
type watchdog struct {
	cmd  *exec.Cmd
	pipe io.Closer // the child acts when it closes
}

func (w *watchdog) start() error {
	if w.cmd != nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, WatchdogCommand)
	cmd.SysProcAttr = Detached()
	if w.pipe, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err = cmd.Start(); err == nil {
		w.cmd = cmd
	}
	return err
}

func (w *watchdog) stop() {
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
	}
}

// RunWatchdog waits for its parent to die. It starts in the home, as the parent works there.
func RunWatchdog() error {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	idle.Shrink()
	_, _ = io.Copy(io.Discard, os.Stdin)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	lock := flock.New(lockFile)
	defer lock.Close()
	// Whoever else has taken the home has done this, and may have routed the agents again.
	if locked, _ := lock.TryLockContext(ctx, 10*time.Millisecond); !locked {
		return nil
	}
	return route.Open(home).Release(context.Background())
}
