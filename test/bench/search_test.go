//go:build bench && linux

package bench

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"

	"skillclaw/cache/search"
	"skillclaw/fs/skill"
	"skillclaw/test/rig"
)

// BenchmarkSearch reports the times of searches in this process, and the index's memory. The baselines are
// one pass over every SKILL.md in memory for one word, and their size; for a load from disk, the first build.
// The library has few words, so nearly every skill has each word of a query, which is the worst case.
func BenchmarkSearch(b *testing.B) {
	for _, skills := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(skills), func(b *testing.B) {
			library, dir := &memoryLibrary{docs: make([]search.Doc, skills), blobs: map[skill.Hash][]byte{}}, b.TempDir()
			for i := range skills {
				library.put(i, "")
			}
			var size int
			scan := timed(func() {
				for _, data := range library.blobs {
					size += len(data) + bytes.Count(data, []byte("zebra"))
				}
			})
			open := func() *search.Searcher { return search.New(library, dir, slog.Default()) }
			s, w := open(), newWriter(-1)
			find := func(query string) float64 {
				return timed(func() {
					hits, err := s.Search(b.Context(), query, 10)
					if rig.Check(b, err); len(hits) == 0 {
						b.Fatalf("nothing matches %q", query)
					}
				})
			}
			build := find(w.sentence())
			s.Close()
			before := liveHeap()
			s = open()
			defer s.Close()
			report(b, "load", "ms", find(w.sentence()), build)
			report(b, "heap", "MB", (liveHeap()-before)/1e6, float64(size)/1e6)

			var short, long, edited []float64
			for i := range 21 {
				short = append(short, find(w.sentence()))
				long = append(long, find(strings.Repeat(w.document("", 2<<10), 10)+"\n"+w.sentence()))
				library.put(i, "zebra")
				edited = append(edited, find("zebra"))
			}
			report(b, "search", "ms", median(short), scan)
			report(b, "prompt", "ms", median(long), scan)
			report(b, "edited", "ms", median(edited), scan)
		})
	}
}

// BenchmarkSearchCommand reports the time of `skills search` at 10,000 skills: the first ever, a later one, and
// one with no daemon. The baseline is `skills show` in the same state. It also reports the
// resident memory a minute after the last search, against that before the first.
func BenchmarkSearchCommand(b *testing.B) {
	const skills = 10_000
	m := rig.NewMachine(b, "alice", "claude")
	writeLibrary(m.Claude, skills)
	m.Mount(rig.Plain)
	wantSkills(b, m, skills)
	awaitIdle(b)
	before := daemonUsage(b)
	measure := func(name string, times int) {
		var find, show []float64
		for range times {
			find = append(find, timed(func() {
				if out := m.MustRun("skills", "search", "rotate the expired certificate"); !strings.Contains(out, "rotate-certificate") {
					b.Fatalf("the search gave %s", out)
				}
			}))
			show = append(show, timed(func() { m.MustRun("skills", "show", skillName(0)) }))
		}
		report(b, name, "ms", median(find), median(show))
	}
	measure("first", 1)
	measure("warm", 11)
	time.Sleep(65 * time.Second) // for the index to be dropped
	report(b, "rested", "MB", float64(daemonUsage(b).rss)/1e6, float64(before.rss)/1e6)
	m.Stop()
	measure("alone", 3)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

type memoryLibrary struct {
	docs    []search.Doc
	blobs   map[skill.Hash][]byte
	changed bool
}

func (l *memoryLibrary) put(i int, addition string) {
	data := []byte(skillFiles(i)["SKILL.md"] + addition)
	l.docs[i] = search.Doc{Name: skillName(i), Hash: skill.Sum(data)}
	l.blobs[l.docs[i].Hash], l.changed = data, true
}

func (l *memoryLibrary) Docs(_ context.Context, ifChanged bool) ([]search.Doc, skill.Blobs, error) {
	if ifChanged && !l.changed {
		return nil, nil, nil
	}
	l.changed = false
	return l.docs, l, nil
}

func (l *memoryLibrary) Blob(hash skill.Hash) ([]byte, error) { return l.blobs[hash], nil }

func (*memoryLibrary) Private(context.Context, string) (bool, error) { return false, nil }
