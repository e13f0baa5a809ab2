//go:build linux || darwin

package mount

import (
	"hash/fnv"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// view is what the virtual layer has at a path just now.
type view struct {
	file    skill.File // the zero File, for a directory
	text    []byte     // the content of a file that has no blob
	entries []dirEntry
	time    time.Time

	skill    string // the name of the skill that it is part of
	oldName  string // the path of the old name that it is part of
	category bool
}

type dirEntry struct {
	name string
	kind uint32
}

// yields reports whether the view gives way to a change.
func (v view) yields() bool { return v.category || v.oldName != "" }

// holdsSkills reports whether a real directory is the root or a category, where the shelf may show through.
func (fs *fileSystem) holdsSkills(dir *node) bool {
	if fs.shelf == nil {
		return false
	}
	for ; dir != fs.root; dir = dir.parent {
		if !fs.categories || dir == nil || strings.HasPrefix(dir.name, ".") || fs.exists(path.Join(fs.path(dir), skill.Entrypoint)) {
			return false
		}
	}
	return true
}

// view looks for a name that no real entry has. It lets go of the lock while it waits for a report.
func (fs *fileSystem) view(parent *node, name string) (view, error) {
	names := []string{name}
	for ; fs.virtual[parent] != nil; parent = parent.parent {
		names = slices.Insert(names, 0, parent.name)
	}
	if parent == fs.root && names[0] == reportDir {
		fs.mu.Unlock()
		defer fs.mu.Lock()
		return report(fs.shelf, names[1:])
	}
	if !fs.holdsSkills(parent) {
		return view{}, unix.ENOENT
	}
	return fs.shelved(fs.path(parent), names)
}

// shelved follows names from a real directory, through categories and into a skill.
func (fs *fileSystem) shelved(dir string, names []string) (view, error) {
	dir, names = path.Join(dir, names[0]), names[1:]
	s, ok := fs.shelf.At(folder.Compose(dir))
	var removed map[string]bool
	if r := fs.remains[dir]; r != nil {
		s, removed, ok = r.Shelved, r.removed, true
	}
	switch {
	case !ok:
		return view{}, unix.ENOENT
	case len(s.Files) == 0 && len(names) == 0:
		return view{time: s.Time, category: true}, nil
	case len(s.Files) == 0:
		return fs.shelved(dir, names)
	}
	v, err := within(s, path.Join(names...), removed)
	if v.skill = folder.Compose(path.Base(dir)); s.OldName {
		v.oldName = dir
	}
	return v, err
}

// within returns the file or directory at a path in a skill, or its top for "".
func within(s folder.Shelved, p string, removed map[string]bool) (view, error) {
	if p = spelledIn(s.Files, p); removed[p] {
		return view{}, unix.ENOENT
	}
	if file := s.Files.Get(p); file.Exists() {
		return view{file: file, time: s.Time}, nil
	}
	prefix := strings.TrimPrefix(p+"/", "/")
	var entries []dirEntry
	var last string
	for _, file := range s.Files {
		rest, inside := strings.CutPrefix(file.Path, prefix)
		name, _, deeper := strings.Cut(rest, "/")
		if !inside || name == last {
			continue
		}
		if last = name; removed[file.Path[:len(prefix)+len(name)]] {
			continue
		}
		entry := dirEntry{name, unix.S_IFREG}
		if deeper {
			entry.kind = unix.S_IFDIR
		}
		entries = append(entries, entry)
	}
	if last == "" {
		return view{}, unix.ENOENT
	}
	return directory(entries, s.Time), nil
}

// spelledIn returns a path with its accents as a skill's files have them, which may be either way.
func spelledIn(files skill.Tree, p string) string {
	if !strings.ContainsFunc(p, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return p
	}
	want, depth := folder.Compose(p), strings.Count(p, "/")+1
	for _, file := range files {
		if names := strings.Split(file.Path, "/"); len(names) >= depth && folder.Compose(path.Join(names[:depth]...)) == want {
			return path.Join(names[:depth]...)
		}
	}
	return p
}

// directory makes a view whose time depends on its entries, because the kernel keeps a listing until the mtime moves.
func directory(entries []dirEntry, t time.Time) view {
	var sum uint64
	for _, e := range entries {
		sum += hash(e.name) * uint64(e.kind+1)
	}
	return view{entries: entries, time: time.Unix(t.Unix(), int64(sum%uint64(time.Second)))}
}

// virtualInode numbers a path: far above real inodes, yet exact in JavaScript.
func virtualInode(p string) uint64 { return 1<<52 | hash(p)%(1<<52) }

func hash(s string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s))
	return h.Sum64()
}
