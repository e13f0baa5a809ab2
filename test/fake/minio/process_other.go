//go:build !linux

package minio

import "os/exec"

// dieWithParent does nothing, since only Linux offers that.
func dieWithParent(*exec.Cmd) {}
