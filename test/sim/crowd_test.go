//go:build bench

package sim

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"skillclaw/fs/skill"
)

const (
	crowd      = 1000
	crowdEdits = 60 // at each rate; every member takes in every edit, so this is what the run's time goes by
)

// TestCrowd finds the rate of edits at which one log stops keeping up with a thousand members.
// It is not a Benchmark because synctest needs a T. All of its times are simulated.
func TestCrowd(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(200)) // a thousand engines take half a gigabyte
	fmt.Println("edits/s   to commit p50/p95   to a member p50/p95   refused PUTs/edit   requests/member/s")
	w := inWorld(t, 1, func(w *world) {
		w.join(1)
		w.locked(func() {
			for i := range crowdEdits {
				w.people[0].create(fmt.Sprint("skill-", i))
			}
		})
		w.pause(time.Second)
		for range crowd - 1 {
			w.arrive(1)
			w.pause(around(w.random, time.Millisecond))
		}
		w.pause(3 * time.Second)
		for _, rate := range []float64{1, 2, 4, 8, 16, 64} {
			w.measure(rate)
		}
	})
	if len(w.faults) > 0 {
		t.Error(strings.Join(w.faults, "\n"))
	}
}

// measure has different members edit different skills, at random moments, and waits until everyone has every edit.
func (w *world) measure(rate float64) {
	type edit struct {
		dir   string
		token token
		at    time.Time
	}
	var edits []edit
	w.locked(func() { clear(w.count); w.story.events = nil })
	start := time.Now()
	for i, who := range w.random.Perm(crowd)[:crowdEdits] {
		w.locked(func() {
			dir := fmt.Sprint("skill-", i)
			w.people[who].append(dir, skill.Entrypoint)
			edits = append(edits, edit{dir, w.ledger.tokens[len(w.ledger.tokens)-1], time.Now()})
		})
		w.pause(time.Duration(w.random.ExpFloat64() / rate * float64(time.Second)))
	}
	var toCommit, toMember []time.Duration
	for len(toMember) < crowd*crowdEdits {
		if w.pause(time.Second); time.Since(start) > 5*time.Minute {
			w.fail("at %v edits a second, some never arrive", rate)
			return
		}
		toMember = nil
		w.locked(func() {
			for _, e := range edits {
				for _, p := range w.people {
					if f := p.dirs[e.dir].files[skill.Entrypoint]; f.stat.Mtime >= e.at.UnixNano() {
						toMember = append(toMember, time.Unix(0, f.stat.Mtime).Sub(e.at))
					}
				}
			}
		})
	}
	w.locked(func() {
		for key, o := range w.bucket.objects {
			for _, e := range edits {
				if strings.HasPrefix(key, logPrefix) && slices.Contains(tokensIn(o.data), e.token) {
					toCommit = append(toCommit, o.info.Modified.Sub(e.at))
				}
			}
		}
		fmt.Printf("%7v %19s %21s %19.1f %19.1f\n", rate, percentiles(toCommit), percentiles(toMember),
			float64(w.count[lostRaces])/crowdEdits, float64(w.count[requests])/crowd/time.Since(start).Seconds())
	})
}

func percentiles(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("%.2f / %.2f s", times[len(times)/2].Seconds(), times[len(times)*95/100].Seconds())
}
