//go:build !linux

package process

import (
	"context"
	"os/exec"
)

// RunWithin is Run, since only Linux can limit where a command writes.
func RunWithin(ctx context.Context, cmd *exec.Cmd, _ ...string) error { return Run(ctx, cmd) }
