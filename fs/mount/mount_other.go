//go:build !linux && !darwin

package mount

import (
	"errors"
	"log/slog"

	"skillclaw/fs/folder"
)

var errUnsupported = errors.New("SkillClaw mounts on Linux and macOS only")

// Helper has nothing to do on this system.
type Helper struct{}

// Mount can't be had on this system.
type Mount struct{}

// NewHelper returns a Helper that refuses to mount.
func NewHelper(*slog.Logger) *Helper { return &Helper{} }

// Cover fails, so that the folder is served in plain mode.
func (*Helper) Cover(*folder.Folder, folder.Shelf) (*Mount, error) { return nil, errUnsupported }

// Close does nothing.
func (*Helper) Close() {}

// Warm does nothing.
func (*Mount) Warm() {}

// Refresh does nothing.
func (*Mount) Refresh(string) {}

// Mounted is false.
func (*Mount) Mounted() bool { return false }

// Unmount does nothing.
func (*Mount) Unmount() error { return nil }

// Reclaim does nothing, since no mount can be in the way.
func Reclaim(string) error { return nil }

// RunHelper fails.
func RunHelper() error { return errUnsupported }
