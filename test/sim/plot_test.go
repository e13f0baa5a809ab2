package sim

import (
	"maps"
	"slices"
	"time"
)

// act is something that may happen next, to a person or to their machine.
type act struct {
	weight int
	when   func(*world) bool // whether a run has it at all
	do     func(*world, *person)
}

func always(*world) bool { return true }

// often leaves an act out of some runs, so that the others get more turns there.
func often(w *world) bool { return w.random.IntN(3) > 0 }

func withPurges(w *world) bool { return w.purging }

func whenCramped(w *world) bool { return w.cramped }

var acts = []act{
	{40, always, inSkill(func(p *person, dir string) { p.edit(dir, pick(p.random, fileNames), false) })},
	{12, often, inFolder(saveStale)},
	{4, often, inFolder((*person).editDuringUpdate)},
	{3, always, inFolder(func(p *person) { p.create(pick(p.random, skillNames)) })},
	{6, often, inSkill(func(p *person, dir string) { p.renameSkill(dir, pick(p.random, skillNames)) })},
	{2, often, inSkill((*person).deleteSkill)},
	{2, often, inSkill(func(p *person, dir string) { p.deleteFile(dir, pick(p.random, fileNames)) })},

	{2, often, typing(remove)},
	{4, always, typing(restore)},
	{2, often, typing(rollback)},
	{8, often, typing(resolve)},
	{6, withPurges, typing(purge)},
	{12, whenCramped, typing(pin)},

	{8, often, func(w *world, p *person) { p.member.process.fuse.Store(1 + w.random.Int64N(16)) }},
	{1, often, func(_ *world, p *person) { p.member.process.shutDown() }},
	{2, always, lateJoin},
	{4, often, inFolder(func(p *person) { p.member.offlineUntil = p.world.outage(p.member.name) })},
	{1, often, inFolder(func(p *person) { p.world.bucket.downUntil = p.world.outage("store") })},
	{4, always, inFolder(func(p *person) { p.world.backUp() })},
	{3, often, inFolder(func(p *person) { p.world.restoreBackup() })},
}

func inFolder(do func(*person)) func(*world, *person) {
	return func(w *world, p *person) { w.locked(func() { do(p) }) }
}

func inSkill(do func(p *person, dir string)) func(*world, *person) {
	return inFolder(func(p *person) {
		if dirs := p.skills(); len(dirs) > 0 {
			do(p, pick(p.random, dirs))
		}
	})
}

func typing(c command) func(*world, *person) {
	return func(w *world, p *person) { w.runCommand(p, c) }
}

// saveStale saves a file that an editor has had open through an update, and leaves the others open for next time.
func saveStale(p *person) {
	var stale [][2]string
	for _, dir := range p.skills() {
		for _, name := range slices.Sorted(maps.Keys(p.dirs[dir].files)) {
			if b := p.buffers[bufferKey{p.dirs[dir], name}]; b == nil {
				p.open(dir, name)
			} else if b.file != p.dirs[dir].files[name] {
				stale = append(stale, [2]string{dir, name})
			}
		}
	}
	if len(stale) > 0 {
		file := pick(p.random, stale)
		p.edit(file[0], file[1], true)
	}
}

const minMembers, maxMembers = 5, 20

func lateJoin(w *world, _ *person) {
	if len(w.members) < maxMembers-1 {
		w.join(1)
	}
}

func (w *world) outage(who string) (until time.Time) {
	d := around(w.random, pick(w.random, []time.Duration{time.Second, 4 * time.Second, 15 * time.Second}))
	w.count[outages]++
	w.story.add(who, "is cut off for %v", d)
	return time.Now().Add(d)
}

var networks = []network{
	{},
	{slow: 0.02, unanswered: 0.02},
	{slow: 0.05, lost: 0.02, unanswered: 0.05, late: 0.15},
}

// play runs the seed's story to its end. Most are short, since many short runs find more than a few long ones.
func (w *world) play() {
	members, turns := minMembers, 15+w.random.IntN(25)
	switch w.random.IntN(16) {
	case 0:
		members += w.random.IntN(maxMembers - minMembers)
	case 1, 2:
		turns += 60 // enough for packs
	}
	w.mirrored, w.purging = w.random.IntN(8) == 0, w.random.IntN(8) == 0
	w.cramped = w.seed%4 == 0
	w.backUp()
	for range members {
		w.join(1 + w.random.IntN(5)/4)
	}
	w.locked(func() {
		for _, name := range skillNames[:1+w.random.IntN(3)] {
			pick(w.random, w.people).create(name)
		}
	})
	w.pause(around(w.random, 2*time.Second))
	w.locked(func() {
		for _, p := range w.people {
			saveStale(p) // nothing is stale yet, so this opens the editors
		}
		n := pick(w.random, networks)
		n.read, n.write = w.bucket.read, w.bucket.write
		w.bucket.network = n
	})

	var deck []act
	for _, a := range acts {
		if a.when(w) {
			for range a.weight {
				deck = append(deck, a)
			}
		}
	}
	pace := pick(w.random, []time.Duration{100 * time.Millisecond, 400 * time.Millisecond, time.Second})
	for range turns {
		pick(w.random, deck).do(w, pick(w.random, w.people))
		w.pause(time.Duration(w.random.ExpFloat64() * float64(pace)))
		if m := pick(w.random, w.members); !m.process.running() {
			w.boot(m)
			w.pause(around(w.random, time.Millisecond))
		}
	}
	w.calm(w.random.IntN(64) == 0)
}
