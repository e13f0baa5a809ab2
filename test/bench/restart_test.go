//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

// BenchmarkRestart reports the time of a restart at 10,000 skills, with the first mount as
// the baseline. In plain mode it also counts the files that each opens; on FUSE
// the count would say nothing, since warming opens them on purpose.
func BenchmarkRestart(b *testing.B) {
	const skills = 10_000
	bothModes(b, func(b *testing.B, mode rig.Mode) {
		m := rig.NewMachine(b, "alice", "claude")
		m.MustRun("config", "mount.max_listed", "0")
		writeLibrary(m.Claude, skills)
		// A file written within a clock tick of a scan must be read again, so let them age.
		time.Sleep(3 * time.Second)

		run := func() (ms, files float64) {
			files = countOpened(b, m.Claude, func() {
				ms = timeMount(m, mode)
				awaitIdle(b)
				wantSkills(b, m, skills)
				m.Stop()
			})
			return ms, files
		}
		firstTime, firstFiles := run()
		restartTime, restartFiles := run()
		report(b, "restart", "ms", restartTime, firstTime)
		if mode == rig.Plain {
			report(b, "opened", "files", restartFiles, firstFiles)
		}
	})
}

// countOpened returns how many of the files under dir are opened during work. Each gets a watch
// that its first open removes, so the count can't be lost to an overflowing event queue.
func countOpened(b *testing.B, dir rig.Dir, work func()) float64 {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	rig.Check(b, err)
	defer unix.Close(fd)
	rig.Check(b, filepath.WalkDir(dir.Path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) == ".md" {
			_, err = unix.InotifyAddWatch(fd, path, unix.IN_OPEN|unix.IN_ONESHOT)
		}
		return err
	}))
	watches := func() int {
		info, err := os.ReadFile(fmt.Sprintf("/proc/self/fdinfo/%d", fd))
		rig.Check(b, err)
		return bytes.Count(info, []byte("inotify wd:"))
	}
	before := watches()
	work()
	return float64(before - watches())
}
