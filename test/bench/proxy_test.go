//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/test/rig"
)

// startRecording starts a daemon with a library of some size in one folder, and returns its proxy's URL.
func startRecording(b *testing.B, model string, skills int) (*rig.Machine, string) {
	m := rig.NewMachine(b, "alice", "claude")
	m.Configure("mount.max_listed", "0", "llm.api_base", model+"/v1", "llm.model_id", "m", "capture.max_queue_mb", "4096")
	writeLibrary(m.Claude, skills)
	url := m.Start()
	m.Sync()
	wantSkills(b, m, skills)
	awaitIdle(b)
	return m, url
}

// wantRecorded keeps a figure from being reported for turns that were dropped.
func wantRecorded(b *testing.B, m *rig.Machine, talkers []*talker) {
	turns := map[string]int{}
	for _, s := range m.Sessions() {
		turns[s.Title] += s.Turns
	}
	for _, t := range talkers {
		if got := turns["Review the notes for "+t.id+"."]; got != t.turns {
			b.Fatalf("%s took %d turns, and %d are recorded: %+v", t.id, t.turns, got, m.Status().Sessions)
		}
	}
}

// BenchmarkProxy compares the proxy, recording every turn, with a bare httputil.ReverseProxy: the median
// latency on one connection, and the requests a second on 16. The two take turns, so that both meet the same noise.
func BenchmarkProxy(b *testing.B) {
	model := startModel(b)
	bare := startBareProxy(b, model)
	m, url := startRecording(b, model, 10_000)
	for _, size := range []int{2 << 10, 200 << 10} {
		for _, named := range []bool{true, false} {
			b.Run(fmt.Sprintf("%dKB/id=%t", size>>10, named), func(b *testing.B) {
				var ours, theirs []*talker
				for range 16 {
					ours, theirs = append(ours, newTalker(url, size, named)), append(theirs, newTalker(bare, size, named))
				}
				var latency, rate [2][]float64
				for range 10 {
					for i, talkers := range [][]*talker{ours, theirs} {
						for range 500 {
							latency[i] = append(latency[i], timed(func() { rig.Check(b, talkers[0].ask()) }))
						}
						m.Status() // so that neither pays for the other's work
					}
				}
				for range 5 {
					for i, talkers := range [][]*talker{ours, theirs} {
						rate[i] = append(rate[i], throughput(b, m, talkers))
					}
				}
				wantRecorded(b, m, ours)
				report(b, "median", "ms", median(latency[0]), median(latency[1]))
				report(b, "rate", "per-s", median(rate[0]), median(rate[1]))
			})
		}
	}
}

// throughput returns the requests a second. Its time includes a status, which waits for the recorder to catch up.
func throughput(b *testing.B, m *rig.Machine, talkers []*talker) float64 {
	const each = 300
	took := timed(func() {
		var group errgroup.Group
		for _, t := range talkers {
			group.Go(func() (err error) {
				for i := 0; i < each && err == nil; i++ {
					err = t.ask()
				}
				return err
			})
		}
		rig.Check(b, group.Wait())
		m.Status()
	})
	return float64(each*len(talkers)) / took * 1000
}

// BenchmarkStreams reports the resident memory of the daemon and its children with 500 streams open. The baseline is with none.
func BenchmarkStreams(b *testing.B) {
	for _, size := range []int{2 << 10, 200 << 10} {
		b.Run(fmt.Sprintf("%dKB", size>>10), func(b *testing.B) {
			m, url := startRecording(b, startModel(b), 10_000)
			idle := daemonUsage(b).rss
			var talkers []*talker
			for range 500 {
				t := newTalker(url, size, true)
				res, err := t.send(true)
				rig.Check(b, err)
				defer res.Body.Close()
				_, err = io.ReadFull(res.Body, make([]byte, 10))
				rig.Check(b, err)
				t.turns-- // the open one
				talkers = append(talkers, t)
			}
			wantRecorded(b, m, talkers)
			report(b, "opened", "MB", float64(daemonUsage(b).rss)/1e6, float64(idle)/1e6)
			time.Sleep(5 * time.Second)
			report(b, "held", "MB", float64(daemonUsage(b).rss)/1e6, float64(idle)/1e6)
		})
	}
}

// BenchmarkSessionSize compares what a session of 500 turns takes, in the store and in the queue, with its last request.
func BenchmarkSessionSize(b *testing.B) {
	for _, result := range []int{100, 2000} {
		b.Run(fmt.Sprintf("results=%dB", result), func(b *testing.B) {
			m, url := startRecording(b, startModel(b), 1)
			t := newTalker(url, 2<<10, true)
			for t.turns < 500 {
				t.result = output(t.turns, result)
				added := turn(t.lastCall(), t.result)
				rig.Check(b, t.ask())
				t.history += added
				time.Sleep(10 * time.Millisecond) // so that it is written in many steps, as a real one is
			}
			m.MustRun("sessions", "flush")
			wantRecorded(b, m, []*talker{t})
			conversation := float64(len(t.history)) / 1e3
			report(b, "stored", "KB", float64(m.State.Stat("personal/sessions/"+t.id+".json").Size())/1e3, conversation)
			report(b, "queue", "KB", float64(m.State.Stat("sessions.db").Sys().(*syscall.Stat_t).Blocks)*512/1e3, conversation)
		})
	}
}
