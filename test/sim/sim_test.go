package sim

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"
)

const usualSeeds = 200

var (
	first     = flag.Uint64("first", 1, "the first seed")
	seeds     = flag.Uint64("seeds", usualSeeds, "how many seeds to run")
	showStory = flag.Bool("story", false, "print what happened in each run, and not only in the first that fails")
	maxFailed = flag.Int("failures", 5, "stop after this many seeds have failed")
)

func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1) // one thing happens at a time, and handing it between threads would cost more than doing it
	debug.SetGCPercent(1000)
	os.Exit(m.Run())
}

var likeS3 = network{read: 25 * time.Millisecond, write: 50 * time.Millisecond}

// inWorld runs fn in a new world, on simulated time, and returns what is left of that.
func inWorld(t *testing.T, seed uint64, fn func(*world)) (w *world) {
	// Homes are real directories, and syncing them to a disk would take most of the time.
	dir, err := os.MkdirTemp("/dev/shm", "sim")
	if err != nil {
		dir = t.TempDir()
	}
	defer os.RemoveAll(dir)
	if runtime.GOOS == "windows" {
		link := filepath.Join(t.TempDir(), "link")
		err := os.Symlink(dir, link)
		if _, statErr := os.Stat(link); err != nil || statErr != nil {
			t.Skip("a member reaches its home by a link; links take a privilege on Windows, and Wine makes none")
		}
	}
	cryptotest.SetGlobalRandom(t, seed)
	synctest.Test(t, func(*testing.T) {
		w = newWorld(seed, dir, likeS3)
		defer w.end()
		fn(w)
	})
	return w
}

func simulate(t *testing.T, seed uint64, fault planted) *world {
	return inWorld(t, seed, func(w *world) {
		w.planted = fault
		w.play()
		w.check()
	})
}

func TestSeeds(t *testing.T) {
	total, failed := map[tally]int{}, 0
	for seed := *first; seed < *first+*seeds && failed < *maxFailed; seed++ {
		w := simulate(t, seed, "")
		if *showStory || len(w.faults) > 0 && failed == 0 {
			t.Logf("seed %d:\n%s", seed, &w.story)
		}
		if len(w.faults) > 0 {
			failed++
			t.Errorf("seed %d (%d events): %s", seed, len(w.story.events), strings.Join(w.faults, "\n"))
		}
		for what, n := range w.count {
			total[what] += n
		}
	}
	var report strings.Builder
	for _, what := range slices.Sorted(maps.Keys(total)) {
		fmt.Fprintf(&report, "\n%9d %s", total[what], what)
	}
	t.Log(&report)
	if failed == 0 && *seeds >= usualSeeds {
		checkCoverage(t, total)
	}
}

// checkCoverage fails runs that pass because little happened in them, or because much was excused.
func checkCoverage(t *testing.T, total map[tally]int) {
	for _, what := range []tally{
		lostRaces, lostReplies, lateWrites, crashes, outages, restores, rejoins, purges, packReads,
		staleSaves, racingSaves, renames, deletions, commands, merges, conflicts,
	} {
		if total[what] < int(*seeds)/20 {
			t.Errorf("only %d %s", total[what], what)
		}
	}
	if 100*total[inLatest] < 70*total[editsWritten] {
		t.Errorf("only %d of %d edits are in a latest version", total[inLatest], total[editsWritten])
	}
	for what, percent := range map[tally]int{inConflict: 15, commanded: 10, inDiscarded: 2, withdrawn: 1, sameLine: 1, inNamesake: 1, leftBehind: 1, deletedUnseen: 1} {
		if 100*total[what] > percent*total[editsWritten] {
			t.Errorf("%d %s are over %d%% of all", total[what], what, percent)
		}
	}
}

func TestAPlantedFaultIsCaught(t *testing.T) {
	for _, fault := range []planted{overwritingStore, forgetfulDatabase, carelessFolder} {
		t.Run(string(fault), func(t *testing.T) {
			for seed := uint64(1); seed <= usualSeeds; seed++ {
				if w := simulate(t, seed, fault); len(w.faults) > 0 {
					t.Logf("seed %d: %.200s", seed, w.faults[0])
					return
				}
			}
			t.Error("no seed fails")
		})
	}
}

func TestASeedReplays(t *testing.T) {
	// Sorted, since a daemon's goroutines may log in any order within one instant.
	events := func(seed uint64) []string { return slices.Sorted(strings.Lines(simulate(t, seed, "").story.String())) }
	for seed := *first; seed < *first+*seeds/20; seed++ {
		a, b := events(seed), events(seed)
		for i := range min(len(a), len(b)) {
			if a[i] != b[i] {
				t.Errorf("seed %d: two runs part at event %d:\n%s\n%s", seed, i, a[i], b[i])
				break
			}
		}
	}
}
