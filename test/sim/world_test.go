package sim

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"
)

// What the daemon may wait for.
const (
	deletePatience = 31 * time.Second // a change that only deletes files
	verifyPatience = 6 * time.Minute  // its next check that the store has lost nothing
)

// planted is a fault in the world itself, which no daemon can make up for.
type planted string

const (
	overwritingStore  planted = "a store that lets one commit overwrite another"
	forgetfulDatabase planted = "a database that drops the outbox"
	carelessFolder    planted = "a folder that replaces a file without a last look"
)

// world is one run. It lives in a synctest bubble.
type world struct {
	seed     uint64
	planted  planted
	mirrored bool // the bucket has the SkillClaw layout too
	purging  bool
	cramped  bool       // most folders list only a skill or two beyond their own
	dir      string     // holds the members' homes
	random   *rand.Rand // for the goroutine that drives the run

	mu      sync.Mutex
	bucket  *bucket
	backups []map[string]object
	members []*member
	people  []*person
	ledger  ledger
	authors map[token]*person // of edits; the lines that a skill starts with have none
	story   story
	count   map[tally]int
	leap    atomic.Int64 // how far every member's clock has been put forward

	faultsMu sync.Mutex
	faults   []string
}

func newWorld(seed uint64, dir string, n network) *world {
	w := &world{
		seed: seed, dir: dir, random: rand.New(rand.NewPCG(seed, 0)), bucket: newBucket(n),
		ledger:  ledger{family: map[token]int{}, excuses: map[token]tally{}, names: map[string][]int{}},
		authors: map[token]*person{}, story: story{start: time.Now()}, count: map[tally]int{},
	}
	w.bucket.shared = true
	return w
}

// fail notes that the product did wrong.
func (w *world) fail(format string, args ...any) {
	w.faultsMu.Lock()
	defer w.faultsMu.Unlock()
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}

func (w *world) must(err error) {
	if err != nil {
		w.fail("%v", err)
	}
}

// pause lets time pass, and returns when all that is due has happened.
func (w *world) pause(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) locked(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fn()
}

// join adds a member, and returns when it has read the log or given up waiting. What a folder has before that is personal.
func (w *world) join(folders int) *member {
	m := w.arrive(folders)
	w.must(m.process.engine.Settle(context.Background()))
	return m
}

// arrive adds a member with empty folders.
func (w *world) arrive(folders int) *member {
	m := &member{
		name: fmt.Sprint("m", len(w.members)), world: w, database: &database{buckets: map[string]map[string][]byte{}},
		personal: newBucket(network{read: 20 * time.Microsecond, write: time.Millisecond}),
	}
	w.must(os.Mkdir(m.home(), 0o700))
	for i := range folders {
		d := &disk{path: fmt.Sprintf("%s/%c", m.name, 'a'+i), member: m, dirs: map[string]*directory{}}
		d.lag = around(w.random, pick(w.random, []time.Duration{time.Millisecond, 20 * time.Millisecond, 300 * time.Millisecond}))
		if w.cramped {
			d.maxListed = w.random.IntN(3)
		}
		m.disks = append(m.disks, d)
		w.people = append(w.people, &person{
			disk: d, world: w, random: rand.New(rand.NewPCG(w.seed, uint64(1+len(w.people)))),
			buffers: map[bufferKey]*buffer{}, parted: map[int]bool{},
		})
	}
	w.members = append(w.members, m)
	w.boot(m)
	return m
}

func (w *world) boot(m *member) {
	skews := []time.Duration{0, 0, time.Second, -20 * time.Second, time.Hour, -72 * time.Hour}
	m.boot(pick(w.random, skews))
}

func (w *world) backUp() {
	w.backups = append(w.backups, maps.Clone(w.bucket.objects))
	w.story.add("store", "is backed up, as number %d", len(w.backups)-1)
}

func (w *world) restoreBackup() {
	i := w.random.IntN(len(w.backups))
	w.bucket.objects = maps.Clone(w.backups[i])
	w.count[restores]++
	w.story.add("store", "is restored from backup %d", i)
}

// calm ends the faults, and lets the members finish. Unaided, they get no command to hurry them.
func (w *world) calm(unaided bool) {
	w.locked(func() {
		w.story.add("all", "is calm")
		w.bucket.network = network{read: w.bucket.read, write: w.bucket.write}
		w.bucket.downUntil = time.Time{}
		for _, m := range w.members {
			m.offlineUntil = time.Time{}
			m.process.fuse.Store(0)
		}
		for _, p := range w.people {
			p.meddle = nil
		}
	})
	for _, m := range w.members {
		if !m.process.running() {
			w.boot(m)
			w.pause(around(w.random, time.Millisecond))
		}
	}
	w.pause(time.Second)
	var wait time.Duration
	w.locked(func() { wait = max(time.Until(w.bucket.lateUntil), 0) })
	w.pause(wait)
	if unaided {
		w.locked(func() { w.count[unaidedEnds]++ })
	}
	for range 10 {
		var before int
		w.locked(func() { before = len(w.story.events) })
		w.followAdvice()
		if unaided {
			w.pause(verifyPatience)
		} else {
			w.exchange()
		}
		quiet := false
		if w.locked(func() { quiet = len(w.story.events) == before }); quiet {
			return
		}
	}
	w.fail("the members do not come to rest")
}

// followAdvice does the two things for which a daemon may be waiting on its user.
func (w *world) followAdvice() {
	for _, p := range w.people {
		w.locked(p.moveLeftovers)
		if w.purging {
			w.runCommand(p, acceptPurged)
		}
	}
}

// exchange has every member exchange with the store.
func (w *world) exchange() {
	w.leap.Add(int64(deletePatience)) // cheaper than polling through it
	var all sync.WaitGroup
	for _, m := range w.members {
		all.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			defer cancel()
			if err := m.process.engine.Exchange(ctx); err != nil {
				w.locked(func() { m.tell("fails to sync: %v", err) })
			}
		})
		w.pause(around(w.random, time.Millisecond))
	}
	all.Wait()
	w.pause(around(w.random, time.Millisecond))
}

// end stops the daemons, and lets their last requests return.
func (w *world) end() {
	for _, m := range w.members {
		m.process.shutDown()
		w.pause(time.Microsecond)
	}
	w.pause(time.Minute)
}
