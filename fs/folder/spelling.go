package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillclaw/fs/skill"
)

// A name has several spellings. Its accents may be decomposed, as macOS likes them: that is the same
// name, and callers see only the composed form. Its letter case may differ: that is another name,
// although Windows and macOS would open the one for the other.

const mayFoldCase = runtime.GOOS == "windows" || runtime.GOOS == "darwin"

// TwinError means that the file system takes the directory Path for Other.
type TwinError struct{ Path, Other string }

func (e *TwinError) Error() string {
	return fmt.Sprintf("%s is in the way of %s, since this system ignores letter case", e.Other, e.Path)
}

// Compose returns a path as a folder's callers know it.
func Compose(p string) string { return norm.NFC.String(p) }

func ascii(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// spellings holds, for one pass, what is known of the names above the skills.
type spellings struct {
	mu       sync.Mutex
	listed   map[string]map[string][]string // by directory, then by folded name
	promised map[string]string              // what Vacant has allowed, by folded path
}

func (s *spellings) reset() {
	s.listed, s.promised = map[string]map[string][]string{}, map[string]string{}
}

// locate returns the path on disk of a skill's directory, which need not exist. It fails only with a *TwinError.
func (f *Folder) locate(dir string) (string, error) {
	if !mayFoldCase && ascii(dir) {
		return dir, nil
	}
	onDisk, asked := ".", "."
	for name := range strings.SplitSeq(dir, "/") {
		found := f.spelled(onDisk, name)
		if onDisk, asked = path.Join(onDisk, found), path.Join(asked, name); Compose(found) != name {
			return "", &TwinError{asked, Compose(onDisk)}
		}
	}
	return onDisk, nil
}

// spelled returns the entry of parent that name stands for, or name itself if there is none.
func (f *Folder) spelled(parent, name string) string {
	if !mayFoldCase && ascii(name) {
		return name
	}
	_, err := f.root.Lstat(path.Join(parent, name))
	exists := err == nil
	if exists && !mayFoldCase || !exists && ascii(name) {
		return name
	}
	if decomposed := norm.NFD.String(name); !exists && decomposed != name {
		if _, err := f.root.Lstat(path.Join(parent, decomposed)); err == nil {
			return f.spelled(parent, decomposed)
		}
	}
	same := func(other string) bool { return Compose(other) == Compose(name) }
	like := f.namesLike(parent, name, false)
	if exists && !slices.ContainsFunc(like, same) {
		like = f.namesLike(parent, name, true) // it may be newer than the listing
	}
	switch i := slices.IndexFunc(like, same); {
	case slices.Contains(like, name):
		return name
	case i >= 0:
		return like[i]
	case exists && len(like) > 0:
		return like[0]
	}
	return name
}

func (f *Folder) namesLike(parent, name string, afresh bool) []string {
	s := &f.spellings
	s.mu.Lock()
	defer s.mu.Unlock()
	if afresh || s.listed[parent] == nil {
		names, _ := f.readNames(parent) // whoever goes on to use the directory meets the error
		s.listed[parent] = make(map[string][]string, len(names))
		for _, name := range names {
			key := skill.Fold(name)
			s.listed[parent][key] = append(s.listed[parent][key], name)
		}
	}
	return s.listed[parent][skill.Fold(name)]
}

// promise refuses a directory that would be taken for another which this pass has yet to make.
func (f *Folder) promise(dir string) error {
	if !mayFoldCase {
		return nil
	}
	at := "."
	for name := range strings.SplitSeq(dir, "/") {
		at = path.Join(at, name)
		if other, ok := f.spellings.promised[skill.Fold(at)]; ok && other != at {
			return &TwinError{at, other}
		}
		f.spellings.promised[skill.Fold(at)] = at
	}
	return nil
}

// shadowed reports whether a directory has a decomposed namesake beside it, which is therefore never scanned.
func (f *Folder) shadowed(dir string) bool {
	other := path.Join(path.Dir(dir), norm.NFD.String(path.Base(dir)))
	if other == dir {
		return false
	}
	theirs, err := f.root.Lstat(other)
	ours, ourErr := f.root.Lstat(dir)
	return err == nil && ourErr == nil && !os.SameFile(ours, theirs)
}

// pathOf returns the path that the file with the given name on disk has in the skill.
func (s Stamps) pathOf(name string) string {
	if ascii(name) {
		return name
	}
	composed := Compose(name)
	if s.Has(composed) && !s.Has(name) {
		return composed
	}
	// The library may have it decomposed, from another client.
	if s.Has(name) {
		return name
	}
	if i := slices.IndexFunc(s, func(known Stamp) bool { return Compose(known.Path) == composed }); i >= 0 {
		return s[i].Path
	}
	return composed
}

// nameOf returns where on disk a file of the skill goes: where it is, or else into the folders that are there.
func (s Stamps) nameOf(file string) string {
	if ascii(file) {
		return file
	}
	if known := s.get(file); known.Exists() {
		return known.name()
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if i := slices.IndexFunc(s, func(known Stamp) bool { return strings.HasPrefix(known.Path, dir+"/") }); i >= 0 {
			return path.Join(strings.Split(s[i].name(), "/")[:strings.Count(dir, "/")+1]...) + file[len(dir):]
		}
	}
	return file
}

// respell gives the folders of dir, in a skill, their letter case. Litter may have kept one of another
// case from being pruned, and the next scan would take that for a rename.
func respell(root *os.Root, dir string) error {
	if !mayFoldCase || dir == "." {
		return nil
	}
	parent, name := path.Dir(dir), path.Base(dir)
	if err := respell(root, parent); err != nil {
		return err
	}
	names, err := readNames(root, parent)
	if err != nil || slices.ContainsFunc(names, func(n string) bool { return Compose(n) == Compose(name) }) {
		return err
	}
	// Under a new name, files that were ignored might be shared.
	i := slices.IndexFunc(names, func(n string) bool { return skill.Fold(n) == skill.Fold(name) })
	if i < 0 || Ignored(names[i]) || !onlyLitter(root, dir) {
		return errors.New("a folder that is not in the library has this name in another letter case; move it away")
	}
	return place(root, path.Join(parent, names[i]), dir)
}

func onlyLitter(root *os.Root, dir string) bool {
	entries, err := readDir(root, dir)
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !Ignored(e.Name()) && (!e.IsDir() || !onlyLitter(root, path.Join(dir, e.Name())))
	})
}
