//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

// BenchmarkSave reports the 95th percentile of the time that a save takes to reach another
// folder, and a teammate on a local store. It is at 10,000 skills, with 100 as the baseline.
func BenchmarkSave(b *testing.B) {
	bothModes(b, func(b *testing.B, mode rig.Mode) {
		small, large := timeSaves(b, mode, 100), timeSaves(b, mode, 10_000)
		report(b, "folder-p95", "ms", percentile(large.folder, 95), percentile(small.folder, 95))
		report(b, "teammate-p95", "ms", percentile(large.teammate, 95), percentile(small.teammate, 95))
	})
}

// delays holds, for each save, the milliseconds until it showed in a place.
type delays struct{ folder, teammate []float64 }

func timeSaves(b *testing.B, mode rig.Mode, skills int) delays {
	const saves, maxPause = 40, 500 * time.Millisecond
	alice, bob := team(b, mode, skills)
	random := rand.New(rand.NewPCG(1, 0))
	var d delays
	for save, i := range random.Perm(skills)[:saves] {
		// Uneven pauses keep the saves from falling into step with a poll.
		time.Sleep(time.Duration(random.Int64N(int64(maxPause))))
		file := skillName(i) + "/SKILL.md"
		text := alice.Claude.Read(file) + fmt.Sprintf("\nRevised in save %d.\n", save)
		start := time.Now()
		alice.Claude.Write(file, text)
		took := awaitText(b, start, file, text, alice.Codex, bob.Claude)
		d.folder, d.teammate = append(d.folder, took[0]), append(d.teammate, took[1])
	}
	alice.Stop()
	bob.Stop()
	return d
}

// team returns two idle members of a group that has the given number of skills.
func team(b *testing.B, mode rig.Mode, skills int) (alice, bob *rig.Machine) {
	store := rig.TempDir(b)
	alice, bob = rig.NewMachine(b, "alice", "claude", "codex"), rig.NewMachine(b, "bob", "claude")
	writeLibrary(alice.Claude, skills)
	for _, m := range []*rig.Machine{alice, bob} {
		m.MustRun("config", "mount.max_listed", "0")
		m.Join(store, "team")
		m.Mount(mode)
	}
	alice.MustRun("skills", "push")
	alice.Sync()
	bob.Sync()
	wantSkills(b, bob, skills)
	unix.Sync()
	awaitIdle(b)
	return alice, bob
}

// awaitText returns the milliseconds from start until file held text in each of dirs.
// It polls evenly, where rig.Eventually's growing pauses would round the figures up.
func awaitText(b *testing.B, start time.Time, file, text string, dirs ...rig.Dir) []float64 {
	took := make([]float64, len(dirs))
	for waiting := len(dirs); waiting > 0; time.Sleep(2 * time.Millisecond) {
		for i, dir := range dirs {
			if took[i] > 0 {
				continue
			}
			if err := dir.Holds(file, text); err == nil {
				took[i] = millisecondsSince(start)
				waiting--
			} else if time.Since(start) > rig.Patience {
				b.Fatalf("the save never arrived: %v", err)
			}
		}
	}
	return took
}
