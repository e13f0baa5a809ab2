package sim

import (
	"maps"
	"math/rand/v2"
	"slices"

	"skillclaw/fs/skill"
)

// Few names, so that people meet on them.
var (
	skillNames = []string{"ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"}
	fileNames  = []string{skill.Entrypoint, skill.Entrypoint, skill.Entrypoint, "notes.md", "notes.md", "more.md"}
)

// maxMissed is how many updates of a file an editor sits through before it reloads. The daemon remembers eight.
const maxMissed = 7

// person works in one folder, with the world's lock held.
type person struct {
	*disk
	world   *world
	random  *rand.Rand
	buffers map[bufferKey]*buffer
	raced   []*file      // saved during an update
	parted  map[int]bool // the families whose directory they have deleted or renamed
}

type bufferKey struct {
	dir  *directory
	name string
}

// buffer is a file in an editor, which does not notice updates.
type buffer struct {
	family   int
	tokens   []token
	file     *file          // as last loaded or saved
	held     map[token]bool // every token that it has shown
	dropped  []token        // those that it has rewritten or deleted
	rewrites []token        // and what it put in their place
	missed   [][]token      // the versions that its saves have replaced unseen
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (p *person) tell(format string, args ...any) { p.world.story.add(p.path, format, args...) }

func (p *person) family(dir string) int { return familyOf(p.dirs[dir].files[skill.Entrypoint].data) }

// create makes a skill, unless its name is in use here.
func (p *person) create(dir string) {
	if p.dirs[dir] != nil {
		return
	}
	p.world.ledger.families++
	family := p.world.ledger.families
	p.world.ledger.names[dir] = append(p.world.ledger.names[dir], family)
	p.mkdir(dir)
	for _, name := range []string{"notes.md", skill.Entrypoint} {
		tokens := p.compose(family)
		p.write(dir, name, render(name, family, tokens))
		p.tell("creates %s/%s, of family %d: %v", dir, name, family, tokens)
	}
}

// compose returns the lines of a new file. With very few, any edit would be a rewrite, which is never taken for stale.
func (p *person) compose(family int) (tokens []token) {
	for range 8 {
		tokens = append(tokens, p.world.ledger.write(family, ""))
	}
	return tokens
}

func render(name string, family int, tokens []token) (data []byte) {
	if name == skill.Entrypoint {
		data = []byte(header(family))
	}
	for _, t := range tokens {
		data = append(append(data, t...), '\n')
	}
	return data
}

// open loads a file into the editor.
func (p *person) open(dir, name string) *buffer {
	b := &buffer{family: p.family(dir), file: p.dirs[dir].files[name], held: map[token]bool{}}
	if b.file != nil {
		b.tokens = tokensIn(b.file.data)
	} else {
		b.tokens = p.compose(b.family)
	}
	for _, t := range b.tokens {
		b.held[t] = true
	}
	p.buffers[bufferKey{p.dirs[dir], name}] = b
	return b
}

// updates returns the versions that a file has had since the buffer's, and whether it is still that file.
func (b *buffer) updates(now *file) (versions [][]token, ok bool) {
	for ; now != nil && now != b.file; now = now.replaced {
		versions = append(versions, tokensIn(now.data))
	}
	return versions, now == b.file && now != nil && len(versions) <= maxMissed
}

// edit changes one line of a file and saves it: from the open buffer if stale is set, and otherwise from a fresh one.
func (p *person) edit(dir, name string, stale bool) {
	b := p.buffers[bufferKey{p.dirs[dir], name}]
	var missed [][]token
	if stale = stale && b != nil && b.family == p.family(dir); stale {
		missed, stale = b.updates(p.dirs[dir].files[name])
	}
	if !stale && (b == nil || b.file == nil || b.file != p.dirs[dir].files[name]) {
		b, missed = p.open(dir, name), nil
	}
	what := p.change(b)
	b.missed = append(b.missed, missed...)
	p.excuseSameLine(b)
	b.file = p.write(dir, name, render(name, b.family, b.tokens))
	if len(missed) > 0 {
		p.world.count[staleSaves]++
	}
	p.tell("%s in %s/%s, over %d unseen updates: %s", what, dir, name, len(missed), text(b.file.data))
}

// change rewrites, inserts or deletes a line.
func (p *person) change(b *buffer) (what string) {
	ledger, at, how := &p.world.ledger, p.random.IntN(len(b.tokens)+1), p.random.IntN(10)
	if at == len(b.tokens) || how < 4 {
		t := ledger.write(b.family, "")
		b.tokens, b.held[t] = slices.Insert(b.tokens, at, t), true
		p.world.authors[t] = p
		return "inserts " + string(t)
	}
	old := b.tokens[at]
	ledger.excuse(overwritten, old)
	b.dropped = append(b.dropped, old)
	if how == 4 && len(b.tokens) > 4 {
		b.tokens = slices.Delete(b.tokens, at, at+1)
		return "deletes " + string(old)
	}
	t := ledger.write(b.family, old.line())
	b.tokens[at], b.held[t], b.rewrites = t, true, append(b.rewrites, t)
	p.world.authors[t] = p
	return "rewrites " + string(old) + " as " + string(t)
}

// excuseSameLine models the one stale save that no program can tell from a deliberate edit: that over an update
// which changed the same lines, and brought no more new ones than those.
func (p *person) excuseSameLine(b *buffer) {
	for _, version := range b.missed {
		bothChanged := map[string]bool{}
		for _, t := range b.dropped {
			bothChanged[t.line()] = true
		}
		var unseen []token
		for _, t := range version {
			if !b.held[t] {
				unseen = append(unseen, t)
			} else if slices.Contains(b.dropped, t) || slices.Contains(b.rewrites, t) {
				delete(bothChanged, t.line())
			}
		}
		if len(unseen) <= len(bothChanged) {
			p.world.ledger.excuse(sameLine, unseen...)
		}
	}
}

// editDuringUpdate has the next save come between the daemon's look at a directory and its write.
func (p *person) editDuringUpdate() {
	p.meddle = func(dir string) {
		if slices.Contains(p.skills(), dir) {
			p.world.count[racingSaves]++
			name := pick(p.random, fileNames)
			p.edit(dir, name, false)
			p.raced = append(p.raced, p.dirs[dir].files[name])
		}
	}
}

// moveLeftovers takes away the files that were added to a skill in the instant when the daemon removed it.
func (p *person) moveLeftovers() {
	for _, dir := range slices.Sorted(maps.Keys(p.dirs)) {
		files := p.dirs[dir].files
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if files[skill.Entrypoint] == nil && slices.Contains(p.raced, files[name]) {
				p.world.ledger.excuse(leftBehind, tokensIn(files[name].data)...)
				p.remove(dir, name)
				p.tell("moves %s/%s away", dir, name)
			}
		}
	}
}

func (p *person) deleteFile(dir, name string) {
	if f := p.dirs[dir].files[name]; f != nil && name != skill.Entrypoint {
		p.world.ledger.excuse(overwritten, tokensIn(f.data)...)
		// A stale save that is deleted before the daemon has merged it looks just like deleting the updated file.
		if b := p.buffers[bufferKey{p.dirs[dir], name}]; b != nil && b.file == f {
			p.world.ledger.excuse(deletedUnseen, slices.Concat(b.missed...)...)
		}
		p.remove(dir, name)
		p.tell("deletes %s/%s", dir, name)
	}
}

// deleteSkill hides a skill here. That takes nothing from the library, so only what it has yet to get may be lost.
func (p *person) deleteSkill(dir string) {
	shared := map[token]bool{}
	space, blobs := p.member.space(groupID)
	for name := range space.Names() {
		for _, t := range p.world.tokensOf(space.Head(name).Files, blobs) {
			shared[t] = true
		}
	}
	for _, f := range p.dirs[dir].files {
		for _, t := range tokensIn(f.data) {
			if author := p.world.authors[t]; !shared[t] && (author == p || author == nil) {
				p.world.ledger.excuse(withdrawn, t)
			}
		}
	}
	p.world.count[deletions]++
	p.parted[p.family(dir)] = true
	p.removeAll(dir)
	p.tell("deletes %s", dir)
}

// renameSkill moves a directory, or else copies it and deletes the original.
func (p *person) renameSkill(from, to string) {
	if p.dirs[to] != nil {
		return
	}
	p.world.count[renames]++
	p.world.ledger.names[to] = append(p.world.ledger.names[to], p.family(from))
	p.parted[p.family(from)] = true
	if p.random.IntN(4) > 0 {
		p.rename(from, to)
		p.tell("renames %s to %s", from, to)
		return
	}
	p.mkdir(to)
	for _, name := range slices.Sorted(maps.Keys(p.dirs[from].files)) {
		p.write(to, name, p.dirs[from].files[name].data)
	}
	p.removeAll(from)
	p.tell("copies %s to %s and deletes it", from, to)
}
