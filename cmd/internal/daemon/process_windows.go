package daemon

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// shellCommand prepares a command line. It is passed whole, since cmd does not undo Go's quoting.
func shellCommand(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`, HideWindow: true}
	return cmd
}

// Detached starts a process that outlives this one's console.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
