package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"skillclaw/fs/skill"
)

const maxCategoryDepth = 8

// A SKILL.md under one of these is part of a skill, even one whose own SKILL.md is still to come.
var supportDirs = []string{"assets", "references", "scripts", "templates"}

// Find returns the directories that may be skills and that contain, are or lie under p.
// It returns those that it could read along with any error.
func (f *Folder) Find(p string) ([]string, error) {
	dirs, err := f.find(p)
	for i, dir := range dirs {
		dirs[i] = Compose(dir)
	}
	return dirs, err
}

func (f *Folder) find(p string) ([]string, error) {
	dir := "."
	for name := range strings.SplitSeq(p, "/") {
		if p == "." {
			break
		}
		// The rules go by the name on disk: SYNCED may lead to the agent's own synced.
		if name = f.spelled(dir, name); !f.mayHoldSkills(dir, name) {
			return nil, nil
		}
		dir = path.Join(dir, name)
		info, err := f.root.Lstat(dir)
		if err != nil {
			return nil, unlessMissing(err)
		}
		if found, descend := f.classify(dir, info.Mode()); !descend {
			return found, nil
		}
	}
	return f.findUnder(dir)
}

func (f *Folder) findUnder(dir string) ([]string, error) {
	f.watcher.addHub(dir)
	entries, err := f.readDir(dir)
	errs := []error{unlessMissing(err)}
	var dirs []string
	for _, e := range entries {
		if !f.mayHoldSkills(dir, e.Name()) {
			continue
		}
		child := path.Join(dir, e.Name())
		found, descend := f.classify(child, e.Type())
		if descend {
			found, err = f.findUnder(child)
			errs = append(errs, err)
		}
		dirs = append(dirs, found...)
	}
	return dirs, errors.Join(errs...)
}

func (f *Folder) mayHoldSkills(parent, name string) bool {
	return !f.outside(name) && (parent == "." || !slices.Contains(supportDirs, name))
}

// classify returns dir if it may be a skill, or else whether it is a category.
func (f *Folder) classify(dir string, mode fs.FileMode) (found []string, category bool) {
	switch {
	case isLink(mode):
		return []string{dir}, false
	case !mode.IsDir():
		return nil, false
	case !f.Categories() || strings.Count(dir, "/") >= maxCategoryDepth:
		return []string{dir}, false
	}
	f.watcher.add(dir, "") // before looking, or a SKILL.md could arrive unseen
	if has, err := f.hasEntrypoint(dir); has || err != nil {
		return []string{dir}, false
	}
	return nil, true
}

func (f *Folder) hasEntrypoint(dir string) (bool, error) {
	if _, err := f.root.Lstat(path.Join(dir, skill.Entrypoint)); err == nil {
		return true, nil
	}
	entries, err := f.readDir(dir)
	return slices.ContainsFunc(entries, isEntrypoint), unlessMissing(err)
}

func isEntrypoint(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), skill.Entrypoint) }

// Vacant returns why the named skill can't be put at dir. What is left of a
// removed skill, such as its node_modules, is no obstacle.
func (f *Folder) Vacant(name, dir string) error {
	if f.bundled[name] || f.bundled[path.Base(dir)] {
		return ErrForeign
	}
	onDisk, err := f.locate(dir)
	if err == nil {
		err = f.vacant(onDisk)
	}
	if err == nil {
		err = f.promise(dir)
	}
	return err
}

func (f *Folder) vacant(dir string) error {
	at := "."
	for element := range strings.SplitSeq(dir, "/") {
		if !f.mayHoldSkills(at, element) {
			return fmt.Errorf("the name %s is not synced in this folder", element)
		}
		at = path.Join(at, element)
		info, err := f.root.Lstat(at)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if isLink(info.Mode()) && at == dir {
			if _, err := f.resolveLink(at); errors.Is(err, ErrForeign) {
				return err
			}
		}
		if has, err := f.hasEntrypoint(at); !info.IsDir() || has || err != nil {
			return fmt.Errorf("%s is in the way", at)
		}
	}
	if !f.Categories() {
		return nil
	}
	// Skills below would become part of this one.
	below, err := f.findUnder(dir)
	if _, statErr := f.root.Lstat(path.Join(dir, "DESCRIPTION.md")); err == nil && (len(below) > 0 || statErr == nil) {
		return fmt.Errorf("the category %s is in the way", dir)
	}
	return err
}

// readDir lists a directory by name. It never blocks on something that is not one.
func readDir(root *os.Root, dir string) ([]fs.DirEntry, error) {
	d, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return sortedEntries(d)
}

func sortedEntries(d *os.File) ([]fs.DirEntry, error) {
	entries, err := d.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// readNames is readDir without the cost of looking at each entry.
func readNames(root *os.Root, dir string) ([]string, error) {
	d, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Readdirnames(-1)
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func unlessMissing(err error) error {
	if missing(err) {
		return nil
	}
	return err
}
