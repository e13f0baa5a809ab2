package syncd

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/platform/agents"
	"skillclaw/syncd/group"
)

// This file decides which of the library's skills a folder lists: its own, the pinned, and then the most useful.

// View says how much of the library a folder shows. The zero View lists it all.
type View struct {
	MaxListed        int            // beyond its own skills and the pinned; 0 is no limit
	Catalog          agents.Catalog // what its agent can take in, if that is to limit them too
	Include, Exclude []string       // patterns for names and categories
	Shelf            *Shelf         // gets the rest; optional
	Finder           []byte         // the SKILL.md that tells an agent of them
}

// leastListed are listed even if the folder's own skills have used up its agent's catalog.
const leastListed = 20

// admits reports whether a folder's patterns let it have a skill.
func (v *View) admits(name, place string) bool {
	matches := func(pattern string) bool {
		found, _ := path.Match(pattern, name) // the patterns have been checked
		for p := place; !found && p != "." && p != ""; p = path.Dir(p) {
			found, _ = path.Match(pattern, p)
		}
		return found
	}
	return (len(v.Include) == 0 || slices.ContainsFunc(v.Include, matches)) && !slices.ContainsFunc(v.Exclude, matches)
}

// admits is the View's, but for a skill that takes the place of one of the folder's own.
func (b *batch) admits(name string) bool {
	return b.heirs[name] || b.view.admits(name, b.library.head(name).Place)
}

// runsHere reports whether a skill is for this system, or pinned all the same.
func (b *batch) runsHere(name string) bool {
	return b.choices.Pins[name] || skill.RunsOn(runtime.GOOS, b.visible(name), b.cache)
}

// room is what a working set has been given so far.
type room struct {
	*batch
	listed, chars int
	full          bool
}

// roomBeside returns the room that is left beside the folder's own and pinned skills, and those others that counts is true for.
func (b *batch) roomBeside(counts func(name string) bool) *room {
	r := &room{batch: b, chars: min(finderCost, b.view.Catalog.Chars)}
	for name, en := range b.entries.All() {
		if optional := en.Placed && !b.choices.Pins[name]; !en.shown() || en.Writing && en.Target == nil || optional && !counts(name) {
			continue
		} else if optional {
			r.listed++
		}
		if r.chars < b.view.Catalog.Chars {
			r.chars += b.cost(name)
		}
	}
	return r
}

func (b *batch) cost(name string) int {
	if b.view.Catalog.Chars == 0 {
		return 0
	}
	header, _ := skill.ReadHeader(b.visible(name), b.cache) // one that can't be read has no description to count
	return b.view.Catalog.Cost(name, header.Description)
}

// take reports whether a skill fits. Once one does not, none that ranks lower does.
func (r *room) take(name string) bool {
	if r.full = r.full || r.listed >= r.view.MaxListed; !r.full {
		r.listed, r.chars = r.listed+1, r.chars+r.cost(name)
		r.full = r.chars > r.view.Catalog.Chars && r.listed > leastListed
	}
	return !r.full
}

// rank sorts skills by their claim to be listed. With steady set, those that are listed come before all others.
func (b *batch) rank(names []string, steady bool) {
	type claim struct {
		name         string
		listed, mine bool
		used         float64
		versions     int
	}
	claims := make([]claim, len(names))
	for i, name := range names {
		head, space := b.library.get(name)
		mine := space == b.library.personal || head.Author == b.opts.Author
		claims[i] = claim{name, b.entries.Get(name).shown(), mine, b.uses.Get(name).at(b.now), head.Version}
	}
	first := func(a, b bool) int {
		if a == b {
			return 0
		} else if a {
			return -1
		}
		return 1
	}
	slices.SortFunc(claims, func(x, y claim) int {
		return cmp.Or(first(steady && x.listed, steady && y.listed), cmp.Compare(y.used, x.used), first(x.listed, y.listed),
			first(x.mine, y.mine), y.versions-x.versions, strings.Compare(x.name, y.name))
	})
	for i, c := range claims {
		names[i] = c.name
	}
}

// dropsUnused reports whether long-unused skills stay out of the folder: only if the library is too large to list whole.
func (b *batch) dropsUnused() bool {
	watched := b.uses.Get(everySkill)
	return watched != nil && watched.Last.Sub(watched.First) > unusedAfter && b.library.exceeds(b.view.MaxListed)
}

// choose takes from the unplaced skills those that the folder will not list, and shelves them.
func (b *batch) choose() {
	var wanted []string
	for name := range b.unplaced {
		head, en := b.library.head(name), b.entries.Get(name)
		switch {
		case en != nil || head.Live() && b.hidden.has(b.Path(), name):
			continue
		case !head.Live():
			b.shelveOldName(name)
		case !b.admits(name) || b.visible(name) == nil:
			b.view.Shelf.remove(name)
		case b.view.MaxListed == 0 || b.choices.Pins[name] || b.heirs[name]:
			continue
		default:
			wanted = append(wanted, name)
			continue
		}
		delete(b.unplaced, name)
		delete(b.blocked, name)
	}
	if len(wanted) == 0 {
		return
	}
	b.rank(wanted, false)
	room, strict := b.roomBeside(func(name string) bool { return !b.leaving[name] }), b.dropsUnused()
	for _, name := range wanted {
		if _, blocked := b.blocked[name]; blocked && !room.full {
			continue // it takes no room while its place is taken
		}
		switch {
		case !room.full && !b.runsHere(name):
			b.shelve(name, otherSystem)
		case strict && b.isUnused(name) || !room.take(name):
			b.shelve(name, overflow)
		default:
			continue
		}
		delete(b.unplaced, name)
		delete(b.blocked, name)
	}
}

// review marks the listed skills that are to leave the folder, and has the rest considered again.
// With steady set, none leaves only to make room for a more useful one.
func (b *batch) review(steady bool) {
	var names []string
	leave := func(name string) {
		if en := b.entries.Get(name); en.shown() {
			b.leaving[name], b.changed[en.Dir] = true, true
		}
	}
	clear(b.leaving)
	for _, name := range b.library.names() {
		head, en := b.library.head(name), b.entries.Get(name)
		switch {
		case !head.Live() || en != nil && (!en.shown() || !en.Placed):
		case !b.admits(name):
			leave(name)
		case b.view.MaxListed > 0 && !b.choices.Pins[name]:
			names = append(names, name)
		}
	}
	b.rank(names, steady)
	room, strict := b.roomBeside(func(string) bool { return false }), b.dropsUnused()
	for _, name := range names {
		if !room.full && !b.runsHere(name) || !steady && strict && b.isUnused(name) || !room.take(name) {
			leave(name)
		} else if b.entries.Get(name) == nil {
			b.stale[name] = true
		}
	}
}

// mayLeave reports whether a skill that agrees with the library is to be taken from the folder now.
// One that has files of the user's own beside it, such as a .env, has become the folder's.
func (b *batch) mayLeave(c *candidate, space *group.Space) bool {
	if !b.leaving[c.name] {
		return false
	}
	delete(b.leaving, c.name)
	savedHere := func(p *group.Pending) bool { return p.Skill == c.name && p.Origin == b.Path() }
	if b.linkOf(space).Shared && slices.ContainsFunc(space.Outbox(), savedHere) {
		return false // only the cache would have the edit, and a held one is mended here
	}
	if c.snap.Linked || len(c.snap.Unsaved) > 0 || !b.Bare(c.dir, c.snap.Stamps) {
		c.entry.Placed = false
		b.put(c.name, c.entry, c.dir)
		return false
	}
	if b.admits(c.name) {
		b.shelve(c.name, overflow) // so that its path never fails
	}
	return true
}

// finderCost is the most that the built-in skill takes of a catalog.
const finderCost = 300

// tendFinder has the built-in skill listed for as long as some of the library is not.
func (b *batch) tendFinder() {
	wanted := b.view.Shelf.overflowing() > 0 && !b.library.head(folder.BuiltinName).Live()
	if b.view.Finder == nil || b.hasFinder != nil && *b.hasFinder == wanted {
		return
	}
	var doc []byte
	if b.hasFinder = &wanted; wanted {
		doc = b.view.Finder
	}
	if err := b.Builtin(doc); err != nil {
		b.opts.Log.Warn("the built-in skill is not up to date", "folder", b.Path(), "error", err)
	}
}
