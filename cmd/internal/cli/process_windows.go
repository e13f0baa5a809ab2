package cli

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached starts a process that outlives this one's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// refuseSuspension does nothing: a console does not suspend its processes.
func refuseSuspension() {}
