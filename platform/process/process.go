// Package process runs programs that can't be trusted to stop or to tidy up.
//
// Its helpers are this same program under another name, so that they outlive a kill -9 of their parent.
// They take over in init, which makes them work in any binary that imports the package.
package process

import (
	"context"
	"fmt"
	"os/exec"
	"time"
)

// patience bounds the wait for killed processes, since one in a dead mount, or another user's, never ends.
const patience = 5 * time.Second

// ExitError says that the command ran and did not succeed.
type ExitError struct {
	Code   int    // -1 after a signal
	Signal string // such as "killed"; empty if it exited
}

func (e *ExitError) Error() string {
	if e.Signal != "" {
		return "signal: " + e.Signal
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Run runs cmd, of which it reads Path, Args, Env, Dir and the three streams. When the command exits, ctx ends or
// this process dies, every process that the command started is killed. The error is an *ExitError if the command
// failed, and ctx's if that ended first.
//
// The command sees the hidden paths as empty where the system allows: on Linux, as root or with user namespaces.
func Run(ctx context.Context, cmd *exec.Cmd, hidden ...string) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return run(ctx, cmd, hidden)
}
