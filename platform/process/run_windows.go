package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// run puts the command in a job, which the system ends when our handle to it closes.
func run(ctx context.Context, cmd *exec.Cmd, _ []string) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(job) }()
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}

	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED // so it starts nothing before it is in the job
	cmd.WaitDelay = patience
	if err := cmd.Start(); err != nil {
		return err
	}
	stopped := watch(ctx, job, cmd.Process.Pid)
	_ = cmd.Process.Kill() // in case it never joined
	_ = windows.TerminateJobObject(job, 1)
	for deadline := time.Now().Add(patience); busy(job) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	err = cmd.Wait()
	if stopped != nil {
		return stopped
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Code: exit.ExitCode()}
	}
	return err
}

// watch lets a suspended process run in job, until it exits or ctx ends.
func watch(ctx context.Context, job windows.Handle, pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	if err := windows.AssignProcessToJobObject(job, handle); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(handle)); status != 0 {
		return fmt.Errorf("resuming the command: %w", windows.NTStatus(status))
	}
	for ctx.Err() == nil {
		if event, err := windows.WaitForSingleObject(handle, 50); event != uint32(windows.WAIT_TIMEOUT) {
			return err
		}
	}
	return ctx.Err()
}

func busy(job windows.Handle) bool {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}

// supervise has nothing to do, since the job does it.
func supervise() {}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// mine holds for all, since each user has a temporary directory of their own.
func mine(os.FileInfo) bool { return true }
