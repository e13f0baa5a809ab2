package process

import "syscall"

func ownMounts(*syscall.SysProcAttr) {}

// hide can't use sandbox-exec, since that would keep the command from starting a sandbox of its own.
func hide([]string) error { return errNotHidden }
