//go:build bench && linux

package bench

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"skillclaw/evolve/dedupe"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
	"skillclaw/test/rig"
)

// copyEvery is how often a library to be scanned has a near copy.
const copyEvery = 100

// eachWithCopies makes n skills, of which half are from one template.
func eachWithCopies(n int, visit func(name string, files map[string]string)) {
	template := newWriter(-1).document("---\nname: @-tools\ndescription: Automate @ tasks.\n---\n\n# @ tools\n\nConnect @ first.\n", skillSize)
	for i := range n - n/copyEvery {
		name, files := skillName(i), map[string]string{}
		if i%2 == 0 {
			files = skillFiles(i)
		} else {
			name = fmt.Sprintf("vendor%d-tools", i)
			files[skill.Entrypoint] = strings.ReplaceAll(template, "@", fmt.Sprint("vendor", i))
		}
		if visit(name, files); i%(copyEvery-1) == 0 {
			files[skill.Entrypoint] = strings.Replace(files[skill.Entrypoint], name, name+"-old", 1) + "Tell the team.\n"
			visit(name+"-old", files)
		}
	}
}

// BenchmarkDedupeCommand reports the time of `skills dedupe` at 10,000 skills, with `skills list` as the baseline.
func BenchmarkDedupeCommand(b *testing.B) {
	const skills = 10_000
	m := rig.NewMachine(b, "alice", "claude")
	eachWithCopies(skills, func(name string, files map[string]string) {
		for path, text := range files {
			m.Claude.Write(name+"/"+path, text)
		}
	})
	m.Mount(rig.Plain)
	awaitIdle(b)
	var groups []struct{ Kind string }
	report(b, "scan", "ms", timed(func() { m.JSON(&groups, "skills", "dedupe") }), timed(func() { m.List() }))
	if len(groups) != skills/copyEvery {
		b.Errorf("found %d groups, want %d", len(groups), skills/copyEvery)
	}
}

// blobsInMemory makes its readers wait while it is locked.
type blobsInMemory struct {
	sync.RWMutex
	data map[skill.Hash][]byte
}

func (m *blobsInMemory) Blob(hash skill.Hash) ([]byte, error) {
	m.RLock()
	defer m.RUnlock()
	return m.data[hash], nil
}

// BenchmarkDedupeGrowth reports the CPU time and the memory of the scan alone at 100,000 skills, with 10,000 as the baseline.
func BenchmarkDedupeGrowth(b *testing.B) {
	scan := func(skills int) (ms, megabytes float64) {
		blobs := &blobsInMemory{data: map[skill.Hash][]byte{}}
		library := syncd.Snapshot{Blobs: blobs}
		eachWithCopies(skills, func(name string, texts map[string]string) {
			var files []skill.File
			for path, text := range texts {
				f := skill.File{Path: path, Hash: skill.Sum([]byte(text)), Size: int64(len(text))}
				blobs.data[f.Hash], files = []byte(text), append(files, f)
			}
			library.Skills = append(library.Skills, syncd.Skill{Name: name, Files: skill.NewTree(files)})
		})
		run := func() {
			groups, err := dedupe.Find(b.Context(), library)
			if rig.Check(b, err); len(groups) != skills/copyEvery {
				b.Errorf("found %d groups, want %d", len(groups), skills/copyEvery)
			}
		}
		start := ownCPU(b)
		run()
		return (ownCPU(b) - start).Seconds() * 1000, mostLive(run, blobs)
	}
	smallTime, smallHeap := scan(10_000)
	largeTime, largeHeap := scan(100_000)
	report(b, "cpu", "ms", largeTime, smallTime)
	report(b, "heap", "MB", largeHeap, smallHeap)
}

func ownCPU(b *testing.B) time.Duration {
	var used syscall.Rusage
	rig.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// mostLive samples the live heap during work, and returns its greatest growth in megabytes.
// It pauses the work, since what is allocated during a collection counts as live.
func mostLive(work func(), pause sync.Locker) (most float64) {
	live := func() float64 {
		pause.Lock()
		defer pause.Unlock()
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	before, done := live(), make(chan struct{})
	go func() { defer close(done); work() }()
	for {
		select {
		case <-done:
			return most
		case <-time.After(500 * time.Millisecond):
			most = max(most, live()-before)
		}
	}
}
