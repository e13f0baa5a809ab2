package syncd

import (
	"cmp"
	"context"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// Sighting is what the library knows of a skill that an agent used.
type Sighting struct {
	Name     string // in the library
	Version  int    // 0 if the library lacks it
	Tree     skill.Hash
	Personal bool
	InFolder bool // its file is in a folder that is served, or once was
}

// Identify finds the skill that has a file, or else the first of some names, as it was at a time. The zero time is now.
func (e *Engine) Identify(ctx context.Context, file string, names []string, at time.Time) (Sighting, error) {
	return call(ctx, e, func() (s Sighting, err error) {
		for root, record := range e.records.All() {
			if !folder.Within(file, root) {
				continue
			}
			s.InFolder = true
			relative := cmp.Or(folder.Compose(strings.TrimLeft(file[len(root):], string(filepath.Separator))), ".")
			// Unless the library has it, a skill in a folder that nobody is watching is of unknown origin.
			s.Personal = e.servedAt(root) == nil && !strings.HasPrefix(relative, ".")
			for dir := filepath.ToSlash(relative); dir != "."; dir = path.Dir(dir) {
				if _, stray := record.Strays[dir]; stray {
					return Sighting{Personal: !e.isAgents(root, dir), InFolder: true}, nil
				}
				if f := e.servedAt(root); f != nil && f.names[dir] != "" {
					names = []string{f.names[dir]}
				} else if f != nil && f.view.Shelf.placed(dir) != "" {
					names = []string{f.view.Shelf.placed(dir)}
				}
			}
		}
		for _, name := range names {
			if e.library.head(name) != nil {
				err = e.sight(&s, cmp.Or(e.library.successor(name), name), at)
				break
			}
		}
		return s, err
	})
}

// isAgents reports whether a stray came with the folder's agent. Any other has been read, or has a problem, or will be tried again.
func (e *Engine) isAgents(root, dir string) bool {
	f := e.servedAt(root)
	return f != nil && f.Seeds() && !f.busy() && f.record.Strays[dir] == nil && f.retries[dir] == nil
}

func (e *Engine) sight(s *Sighting, name string, at time.Time) error {
	head, space := e.library.get(name)
	if head == nil {
		return nil
	}
	s.Name, s.Version, s.Tree, s.Personal = name, head.Version, head.Files.Hash(), space == e.library.personal
	if r := e.risks.Get(name); r != nil && r.Earlier != nil {
		s.Version, s.Tree = r.Version, r.Earlier.Hash()
	}
	if at.IsZero() || !at.Before(head.Time) {
		return nil
	}
	history, err := space.History(name)
	for i, c := range history {
		if i == 0 || !c.Aside && !c.Time.After(at) { // the first may have been in a folder long before
			s.Version, s.Tree = i+1, c.Files.Hash()
		}
	}
	return err
}

// Personal returns the names and the texts that the group must not learn from a session.
func (e *Engine) Personal(ctx context.Context) (names []string, texts iter.Seq[string], err error) {
	var trees []skill.Tree
	shared := map[string]bool{}
	if err = e.Settle(ctx); err == nil { // which also leaves their contents where any goroutine can read them
		err = e.do(ctx, func() error {
			for name := range e.library.personal.Names() {
				if !e.library.isMerged(name) {
					names, trees = append(names, name), append(trees, e.library.personal.Head(name).Files)
				}
			}
			for root, record := range e.records.All() {
				for dir, files := range record.Strays {
					if !e.isAgents(root, dir) {
						names, trees = append(names, path.Base(dir)), append(trees, files)
					}
				}
			}
			for name := range e.library.group.Names() {
				shared[name] = true
			}
			return nil
		})
	}
	for _, tree := range trees {
		if header, err := skill.ReadHeader(tree, e.cache.Stored); err == nil {
			names = append(names, header.Name)
			// A search shows descriptions, and a short one is no passage.
			if description := strings.Join(strings.Fields(header.Description), " "); strings.Contains(description, " ") || len(description) > utf8.RuneCountInString(description) {
				names = append(names, description)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || shared[name] }), e.textsOf(trees), err
}

// textsOf passes over large files, which are data, and those that were purged.
func (e *Engine) textsOf(trees []skill.Tree) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, f := range slices.Concat(trees...) {
			if f.Size > skill.MaxDocumentSize || f.Path != skill.Entrypoint && !telling(f) {
				continue
			}
			if data, err := e.cache.Stored.Blob(f.Hash); err == nil && utf8.Valid(data) && !yield(string(data)) {
				return
			}
		}
	}
}
