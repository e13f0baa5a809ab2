package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"skillclaw/cache"
	"skillclaw/syncd"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/mirror/layout"
	"skillclaw/syncd/upkeep"
)

const groupID = "group"

// member is one machine: what stays when its daemon dies.
type member struct {
	name     string
	world    *world
	database *database
	personal *bucket
	disks    []*disk
	boots    int

	process      *process // the last, which may have ended
	offlineUntil time.Time
}

func (m *member) home() string { return filepath.Join(m.world.dir, m.name) }

func (m *member) tell(format string, args ...any) { m.world.story.add(m.name, format, args...) }

// space opens one of the member's spaces as its database has it.
func (m *member) space(id string) (*group.Space, *cache.Cache) {
	c := cache.New(m.database, m.home())
	space, err := group.Open(c, id)
	m.world.must(err)
	return space, c
}

// process is one run of a member's daemon.
type process struct {
	*member
	engine *syncd.Engine
	link   string // to the home; it goes when the process dies, so that nothing more is written there
	stop   context.CancelFunc
	ended  chan struct{}
	fuse   atomic.Int64 // if positive, the steps that are left before it dies
	dead   atomic.Bool

	instant time.Time // of the engine's last turn
	turns   int       // in that instant
}

var errDead = errors.New("the process has died")

// step comes before each effect that a process has on the world.
func (p *process) step(what string) error {
	if p.fuse.Add(-1) == 0 && !p.dead.Swap(true) {
		p.world.must(os.Remove(p.link))
		p.stop()
		p.world.mu.Lock()
		defer p.world.mu.Unlock()
		p.world.count[crashes]++
		p.tell("crashes at %s", what)
	}
	if p.dead.Load() {
		return errDead
	}
	return nil
}

// turn is called at each turn of the engine's loop. One that never waits would stop the clock, and the run with it.
func (p *process) turn() {
	if now := time.Now(); !now.Equal(p.instant) {
		p.instant, p.turns = now, 0
	}
	if p.turns++; p.turns == 1000 {
		p.world.fail("%s spins", p.name)
		p.stop()
	}
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.ended:
		return false
	default:
		return !p.dead.Load()
	}
}

// shutDown stops the process in good order, if it still runs.
func (p *process) shutDown() {
	if p != nil {
		p.stop()
		<-p.ended
	}
}

// boot starts the member's daemon, with a clock that is off by skew.
func (m *member) boot(skew time.Duration) {
	w := m.world
	m.process.shutDown()
	m.boots++
	ctx, stop := context.WithCancel(context.Background())
	p := &process{member: m, link: fmt.Sprint(m.home(), ".", m.boots), stop: stop, ended: make(chan struct{})}
	w.must(os.Symlink(m.name, p.link))
	bucket, chores := connection{w.bucket, p}, upkeep.Options{Packs: true}
	if w.mirrored {
		chores.Mirrors, chores.LookEvery = []mirror.Mirror{layout.New(bucket, prefix)}, 10*time.Second
	}
	var err error
	p.engine, err = syncd.Open(cache.New(openDatabase{m.database, p}, p.link), syncd.Options{
		Home: p.link, HoldRisky: true, Author: m.name, Device: fmt.Sprint(m.name, "-", w.seed),
		Personal: syncd.Remote{ID: "personal", Label: "personal", Store: connection{m.personal, p}, Prefix: prefix},
		Group: &syncd.Remote{
			ID: groupID, Label: "bucket", Store: bucket, Prefix: prefix, Shared: true,
			Upkeep: chores,
		},
		Log: slog.New(narrator{p}),
		Now: func() time.Time { return time.Now().Add(skew + time.Duration(w.leap.Load())) },
	})
	if err != nil {
		panic(fmt.Sprintf("seed %d: %s can't start: %v", w.seed, m.name, err))
	}
	w.mu.Lock()
	m.process = p
	m.tell("starts, with its clock off by %v", skew)
	w.mu.Unlock()
	go func() {
		defer close(p.ended)
		if err := p.engine.Run(ctx); !p.dead.Load() {
			w.must(err)
		}
	}()
	for _, d := range m.disks {
		d.shelf = &syncd.Shelf{}
		d.shelf.Mount(func(string) {}) // so that old names leave no files
		w.must(p.engine.Attach(ctx, openFolder{d, p}, syncd.Served, syncd.View{MaxListed: d.maxListed, Shelf: d.shelf}))
	}
}
