//go:build unix

package cli

import "syscall"

// detached starts a process that outlives this one's terminal.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
