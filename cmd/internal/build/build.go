// Package build describes the running program.
package build

import "runtime/debug"

// Version is this program's.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
