package cli

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

const killCommand = "taskkill /F /PID"

// isPythonDaemon looks for a live Python that is older than the file, as one that has reused the number is not.
func isPythonDaemon(pid int, pidFile string) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	const stillActive = 259
	var code uint32
	var created, unused windows.Filetime
	var image [1024]uint16
	size := uint32(len(image))
	info, err := os.Stat(pidFile)
	return err == nil && windows.GetExitCodeProcess(process, &code) == nil && code == stillActive &&
		windows.GetProcessTimes(process, &created, &unused, &unused, &unused) == nil && created.Nanoseconds() <= info.ModTime().UnixNano() &&
		windows.QueryFullProcessImageName(process, 0, &image[0], &size) == nil &&
		strings.HasPrefix(strings.ToLower(filepath.Base(windows.UTF16ToString(image[:size]))), "python")
}
