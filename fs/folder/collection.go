package folder

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillclaw/fs/skill"
)

// Collection is any directory of skills, such as a repository. It is only read,
// by a served folder's rules, and by path: so never open one in a daemon that mounts.
type Collection struct {
	root *os.Root
	// Confined keeps a skill that is a link from leading out of the collection.
	Confined bool
}

// Where agents and SkillClaw keep skills that are not in use.
var atticDirs = []string{".archive", ".trash", ".hub", ".curator_backups", ".skillclaw"}

// OpenCollection opens the directory at path.
func OpenCollection(path string) (*Collection, error) {
	root, err := os.OpenRoot(path + string(filepath.Separator)) // which only a directory can be, so that a FIFO can't block
	return &Collection{root: root}, err
}

// Close releases the directory.
func (c *Collection) Close() { _ = c.root.Close() }

// Find returns the skills at or under dir, but none that is inside another. The nearest come
// first, and those under a dot-folder last, as both tell an original from its copies.
func (c *Collection) Find(dir string) ([]string, error) {
	var found []string
	if err := c.find(dir, true, &found); err != nil {
		return nil, err
	}
	remoteness := func(dir string) int { return strings.Count(dir, "/") + 1000*strings.Count("/"+dir, "/.") }
	slices.SortStableFunc(found, func(a, b string) int { return remoteness(a) - remoteness(b) })
	return found, nil
}

func (c *Collection) find(dir string, top bool, found *[]string) error {
	entries, err := readDir(c.root, dir)
	switch {
	case err != nil && top:
		return err
	case err != nil || slices.ContainsFunc(entries, isEntrypoint): // Read tells of one that can't be read
		if *found = append(*found, dir); len(*found) > skill.MaxSkills {
			return skill.ErrTooManySkills
		}
		return nil
	case ignoredDir(entries):
		return nil
	}
	for _, e := range entries {
		name, child := e.Name(), path.Join(dir, e.Name())
		switch {
		case Ignored(name) || slices.Contains(atticDirs, name):
		case !top && path.Base(dir) != "skills" && slices.Contains(supportDirs, name):
		case e.IsDir():
			err = c.find(child, false, found)
		case isLink(e.Type()) && c.isSkill(child):
			*found = append(*found, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Collection) isSkill(dir string) bool {
	root, err := c.open(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	entries, _ := readDir(root, ".")
	return slices.ContainsFunc(entries, isEntrypoint)
}

func (c *Collection) open(dir string) (*os.Root, error) {
	if !c.Confined {
		return os.OpenRoot(filepath.Join(c.root.Name(), dir) + string(filepath.Separator))
	}
	if info, err := c.root.Stat(dir); err != nil || !info.IsDir() {
		return nil, cmp.Or(err, ErrAbsent)
	}
	return c.root.OpenRoot(dir)
}

// Bundle is a skill that has been read whole.
type Bundle struct {
	Files    skill.Tree
	Contents skill.Contents
	Saved    string             // the name that its SKILL.md has on disk
	Start    []byte             // and that file's first bytes
	Skipped  []*skill.FileError // links that are no part of it
}

// Read reads the skill at dir. One that is past a limit is refused before any file is read.
func (c *Collection) Read(dir string) (Bundle, error) {
	root, err := c.open(dir)
	if err != nil {
		return Bundle{}, err
	}
	defer root.Close()
	b := Bundle{Contents: skill.Contents{}}
	// As for a linked skill, the scan then writes nothing.
	s := &scan{folder: &Folder{watcher: &watcher{}}, root: root, linked: root.Name(), blobs: b.Contents}
	if err := s.walk(".", nil); err != nil {
		return Bundle{}, err
	}
	if len(s.Unsaved) > 0 {
		return Bundle{}, ErrChanged
	}
	for i := range s.found {
		if err := s.read(&s.found[i]); err != nil {
			return Bundle{}, err
		}
	}
	s.Stamps = s.found
	s.Stamps.sort()
	if err := s.addLinks(); err != nil {
		return Bundle{}, err
	}
	for _, err := range s.Skipped {
		if link, ok := errors.AsType[*skill.FileError](err); ok {
			b.Skipped = append(b.Skipped, link)
		}
	}
	b.Files, b.Saved = s.Stamps.Tree(), s.Stamps.get(skill.Entrypoint).name()
	b.Start, err = firstBytes(root, b.Saved)
	return b, err
}

func firstBytes(root *os.Root, name string) ([]byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 4))
}
