package daemon

import (
	"context"
	"os/exec"
	"syscall"
)

// shellCommand prepares a command line. It is passed whole, since cmd does not undo Go's quoting.
func shellCommand(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`, HideWindow: true}
	return cmd
}
