//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"skillclaw/platform/idle"
)

const killCommand = "kill"

// pythonStart matches `python -m skillclaw start`, and the script that pip installs.
var pythonStart = idle.Pattern(`(?i)python[^/\x00 ]*[\x00 ].*skillclaw[\x00 ]start`)

func isPythonDaemon(pid int, _ string) bool {
	var command []byte // empty if there is no such process
	if runtime.GOOS == "linux" {
		command, _ = os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	} else {
		command, _ = exec.Command("/bin/ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid)).Output()
	}
	return pythonStart().Match(command)
}
