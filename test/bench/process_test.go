//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"skillclaw/test/rig"
)

// tick is the unit of CPU time in /proc.
const tick = 10 * time.Millisecond

// A usage is what processes have consumed.
type usage struct {
	cpu time.Duration // with that of children that have ended
	rss int           // bytes
}

type process struct {
	usage
	parent      int
	isSkillClaw bool
}

// daemonUsage sums over every process of this run's binary, and all that they started.
func daemonUsage(b *testing.B) usage {
	dirs, err := filepath.Glob("/proc/[0-9]*")
	rig.Check(b, err)
	all := map[int]process{}
	for _, dir := range dirs {
		if stat, err := os.ReadFile(dir + "/stat"); err == nil { // else it has just ended
			pid, _ := strconv.Atoi(filepath.Base(dir))
			exe, _ := os.Readlink(dir + "/exe")
			p := parseStat(stat)
			p.isSkillClaw = exe == rig.Binary()
			all[pid] = p
		}
	}
	var total usage
	for _, p := range all {
		ancestor := p
		for !ancestor.isSkillClaw && ancestor.parent != 0 {
			ancestor = all[ancestor.parent]
		}
		if ancestor.isSkillClaw {
			total.cpu += p.cpu
			total.rss += p.rss
		}
	}
	if total.rss == 0 {
		b.Fatal("no daemon is running")
	}
	return total
}

func parseStat(stat []byte) process {
	// Fields as proc_pid_stat(5) numbers them. The second, the name, may hold spaces.
	const afterName, ppid, utime, stime, cutime, cstime, rss = 3, 4, 14, 15, 16, 17, 24
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	field := func(number int) int {
		n, _ := strconv.Atoi(fields[number-afterName])
		return n
	}
	ticks := field(utime) + field(stime) + field(cutime) + field(cstime)
	return process{usage: usage{time.Duration(ticks) * tick, field(rss) * os.Getpagesize()}, parent: field(ppid)}
}

// cpuOver returns the CPU time that the daemons use in the coming period.
func cpuOver(b *testing.B, period time.Duration) time.Duration {
	before := daemonUsage(b).cpu
	time.Sleep(period)
	return daemonUsage(b).cpu - before
}

// awaitIdle waits for background work, such as warming, to end. It touches no folder.
func awaitIdle(b *testing.B) {
	b.Helper()
	const period = 2 * time.Second
	rig.Within(b, 2*time.Minute, func() error {
		if used := cpuOver(b, period); used.Abs() > tick {
			return fmt.Errorf("the daemon still uses %v of CPU in %v", used, period)
		}
		return nil
	})
}
