//go:build bench && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"skillclaw/test/rig"
)

// BenchmarkIdle reports the CPU time in ten seconds, and the resident memory, of an idle daemon
// and its children that serve three agents' folders. The baseline is an empty library.
func BenchmarkIdle(b *testing.B) {
	bothModes(b, func(b *testing.B, mode rig.Mode) {
		empty := idleUsage(b, mode, 0)
		for _, skills := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(skills), func(b *testing.B) {
				full := idleUsage(b, mode, skills)
				report(b, "cpu", "ms", float64(full.cpu.Milliseconds()), float64(empty.cpu.Milliseconds()))
				report(b, "rss", "MB", float64(full.rss)/1e6, float64(empty.rss)/1e6)
			})
		}
	})
}

func idleUsage(b *testing.B, mode rig.Mode, skills int) usage {
	m := rig.NewMachine(b, "alice", "claude", "codex", "hermes")
	m.MustRun("config", "mount.max_listed", "0")
	writeLibrary(m.Claude, skills)
	m.Mount(mode)
	m.Sync()
	wantSkills(b, m, skills)
	awaitIdle(b)
	idle := usage{cpu: cpuOver(b, 10*time.Second), rss: daemonUsage(b).rss}
	m.Stop()
	return idle
}
