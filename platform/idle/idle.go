// Package idle makes a process small when it has nothing to do.
package idle

import (
	"runtime"
	"runtime/debug"
)

// Shrink gives back the heap that a burst of work needed, and lets go of the program's own pages.
// Most of those were touched once, as the cloud SDKs and the like started.
func Shrink() {
	runtime.GC() // what a sync.Pool holds, such as an encoder's buffer, outlives one collection
	debug.FreeOSMemory()
	unmapProgram()
}
