package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// RunWithin is Run for a command that may write only below some directories. That holds on Linux with Landlock.
func RunWithin(ctx context.Context, cmd *exec.Cmd, writable ...string) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // for good: the limit is on this thread and what it starts, and the thread ends with the goroutine
		if err := confine(append(writable, os.DevNull)); err != nil {
			done <- fmt.Errorf("confining %s: %w", cmd.Path, err)
		} else {
			done <- Run(ctx, cmd)
		}
	}()
	return <-done
}

func confine(writable []string) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 2 { // the first forbids every move between directories
		return nil
	}
	const reading = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	writing := uint64(2*unix.LANDLOCK_ACCESS_FS_REFER-1) &^ reading
	if version >= 3 {
		writing |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&writing)), unsafe.Sizeof(writing), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(rules))
	for _, dir := range writable {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: writing, Parent_fd: int32(fd)}
		if dir == os.DevNull { // a file can be given no right that is a directory's
			rule.Allowed_access &= unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
		}
		_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		if _ = unix.Close(fd); errno != 0 {
			return errno
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
