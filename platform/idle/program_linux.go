package idle

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram leaves the pages in the system's file cache, so those that are needed again cost no read.
func unmapProgram() {
	self, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, nothing is unmapped
	var start, end uintptr
	var access string
	for line := range strings.Lines(string(mappings)) {
		if strings.HasSuffix(line, " "+self+"\n") {
			_, _ = fmt.Sscanf(line, "%x-%x %s", &start, &end, &access)
		} else if changed, ok := strings.CutPrefix(line, "Anonymous:"); ok {
			// Pages that differ from the file, as a loader or a debugger leaves some, would be lost.
			if (access == "r-xp" || access == "r--p") && strings.TrimSpace(changed) == "0 kB" {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
			}
			access = ""
		}
	}
}
