package sim

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd"
	"skillclaw/syncd/group"
)

// library is a member's copy of the log.
type library struct {
	at    group.Position
	heads map[string]*group.Head
	ids   map[string][]string // of each skill's versions
}

// check compares the members with a newcomer, who knows only what the store has, and looks for every token.
func (w *world) check() {
	w.cramped = false // the newcomer's folder must have it all
	newcomer := w.join(1)
	w.must(newcomer.process.engine.Exchange(context.Background()))
	w.pause(0)
	want := w.libraryOf(newcomer)
	places := w.latest(newcomer.disks[0])
	for _, m := range w.members {
		w.compare(m, w.libraryOf(m), want)
		status, err := m.process.engine.Status(context.Background())
		w.must(err)
		w.checkStatus(m, status)
		w.findInConflicts(m, status, places)
		for _, p := range w.people {
			if p.member == m {
				w.locked(func() { w.checkFolder(p, status, want, newcomer.disks[0]) })
			}
		}
	}
	for _, m := range w.members {
		w.findInDiscarded(m, places)
	}
	w.locked(func() { w.checkTokens(places) })
}

func (w *world) libraryOf(m *member) library {
	space, _ := m.space(groupID)
	l := library{space.Position(), maps.Collect(space.Committed()), map[string][]string{}}
	commitOf := map[string]uint64{} // a renamed skill's versions are listed under both names
	for name := range l.heads {
		changes, err := space.Logged(name)
		w.must(err)
		for _, c := range changes {
			if seq, known := commitOf[c.ID]; known && seq != c.Seq || slices.Contains(l.ids[name], c.ID) {
				w.fail("%s has change %s to %s twice in its log", m.name, c.ID, name)
			}
			commitOf[c.ID], l.ids[name] = c.Seq, append(l.ids[name], c.ID)
		}
	}
	if w.purging { // what a member knows of earlier versions depends on whether it read them before they were erased
		l.ids = nil
		for name, h := range l.heads {
			if l.heads[name] = (&group.Head{ID: h.ID, Files: h.Files}); h.Removed {
				delete(l.heads, name)
			}
		}
	}
	return l
}

func (w *world) compare(m *member, got, want library) {
	if got.at != want.at || len(got.heads) != len(want.heads) {
		w.fail("%s is at commit %d with %d skills, and a newcomer at %d with %d", m.name, got.at.Seq, len(got.heads), want.at.Seq, len(want.heads))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(want.heads)) {
		if !reflect.DeepEqual(got.heads[name], want.heads[name]) || !slices.Equal(got.ids[name], want.ids[name]) {
			w.fail("%s has %s as %+v after %.4s, and a newcomer as %+v after %.4s", m.name, name, got.heads[name], got.ids[name], want.heads[name], want.ids[name])
		}
	}
}

func (w *world) checkStatus(m *member, status syncd.Status) {
	if status.Unsent > 0 {
		w.fail("%s has %d changes unsent", m.name, status.Unsent)
	}
	if personal, _ := m.space("personal"); personal.Len() > 0 {
		w.fail("%s has made %v personal", m.name, slices.Sorted(personal.Names()))
	}
	for _, p := range status.Problems {
		// A write that was on its way during a restore leaves such a commit.
		if !strings.HasSuffix(p.Message, "it does not follow the commit before it") {
			w.fail("%s has a problem with %s: %s", m.name, p.Path, p.Message)
		}
	}
}

// checkFolder checks that a folder shows the library, apart from its conflicts and what its user has deleted.
func (w *world) checkFolder(p *person, status syncd.Status, l library, reference *disk) {
	names := slices.Concat(p.skills(), slices.Collect(maps.Keys(l.heads)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		got, want := treeOf(p.dirs[name]), skill.Tree(nil)
		if l.heads[name].Live() {
			want = l.heads[name].Files
		}
		shelved, unlisted := p.shelf.At(name)
		switch {
		case unlisted && got != nil:
			w.fail("%s/%s is both listed and on the shelf", p.path, name)
		case got.Equal(want):
		case unlisted && !shelved.OldName && p.maxListed > 0 && shelved.Files.Equal(want):
		case slices.ContainsFunc(status.Conflicts, func(c syncd.Conflict) bool { return c.Skill == name && c.Folder == p.path }):
		case got == nil && len(p.parted) > 0 && slices.Contains(status.ByFolder[p.path].Hidden, name):
		default:
			w.fail("%s/%s has %v, and the library %v", p.path, name, tokensOfDir(p.dirs[name]), tokensOfDir(reference.dirs[name]))
		}
	}
}

func treeOf(d *directory) skill.Tree {
	if d == nil || d.files[skill.Entrypoint] == nil {
		return nil
	}
	var files []skill.File
	for name, f := range d.files {
		files = append(files, skill.File{Path: name, Hash: skill.Sum(f.data), Size: int64(len(f.data))})
	}
	return skill.NewTree(files)
}

func tokensOfDir(d *directory) (tokens []token) {
	for _, f := range treeOf(d) {
		tokens = append(tokens, tokensIn(d.files[f.Path].data)...)
	}
	return tokens
}

func (w *world) tokensOf(files skill.Tree, blobs skill.Blobs) (tokens []token) {
	for _, f := range files {
		data, _ := blobs.Blob(f.Hash) // a removed skill's may never have been fetched
		tokens = append(tokens, tokensIn(data)...)
	}
	return tokens
}

// places is where tokens were found.
type places map[token]tally

func (p places) add(where tally, tokens []token) {
	for _, t := range tokens {
		if p[t] == "" {
			p[t] = where
		}
	}
}

// latest finds the tokens that are in the latest version of their own skill.
func (w *world) latest(d *disk) places {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := places{}
	for _, name := range d.skills() {
		family, authors := familyOf(d.dirs[name].files[skill.Entrypoint].data), map[*member]bool{}
		for _, t := range tokensOfDir(d.dirs[name]) {
			if w.ledger.family[t] == family {
				found[t] = inLatest
			} else if w.ledger.sharedName(w.ledger.family[t], family) {
				found.add(inNamesake, []token{t})
			}
			if p := w.authors[t]; p != nil {
				authors[p.member] = true
			}
		}
		if len(authors) > 1 {
			w.count[merges]++
		}
	}
	return found
}

func (w *world) findInConflicts(m *member, status syncd.Status, found places) {
	for _, c := range status.Conflicts {
		diff, err := m.process.engine.Diff(context.Background(), c.Skill, nil)
		w.must(err)
		found.add(inConflict, diffed(diff, "+"))
		w.locked(func() {
			w.count[conflicts]++
			m.tell("ends with a conflict: %v", c)
		})
	}
}

func (w *world) findInDiscarded(m *member, found places) {
	err := filepath.WalkDir(filepath.Join(m.home(), "discarded"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		found.add(inDiscarded, tokensIn(data))
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		w.must(err)
	}
}

func (w *world) checkTokens(found places) {
	var lost []token
	for _, t := range w.ledger.tokens {
		fate := found[t]
		if excuse := w.ledger.excuses[t]; fate == "" || fate != inLatest && excuse != "" {
			fate = excuse
		}
		if fate == "" {
			lost = append(lost, t)
		} else if w.authors[t] != nil {
			w.count[editsWritten]++
			w.count[fate]++
		}
	}
	if len(lost) > 0 {
		w.fail("lost: %v", lost)
	}
}
