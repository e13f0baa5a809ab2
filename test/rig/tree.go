//go:build linux

package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A File is what a Tree records of anything but a folder.
type File struct {
	Type fs.FileMode // zero for a regular file
	Exec bool
	Data string // the content, or a link's target
}

// A Tree is a folder's files by relative path.
type Tree map[string]File

// Snapshot reads everything in the folder, following no links.
func (d Dir) Snapshot() Tree {
	d.t.Helper()
	tree, err := readTree(d.Path)
	Check(d.t, err)
	return tree
}

// WantTree requires that the folder holds these files and no others.
func (d Dir) WantTree(want Tree) {
	d.t.Helper()
	if err := d.Snapshot().Equal(want); err != nil {
		d.t.Fatalf("in %s:\n%v", d.Path, err)
	}
}

// WantFiles requires that the folder holds at least these files.
func (d Dir) WantFiles(want Tree) {
	d.t.Helper()
	if err := d.Snapshot().Contains(want); err != nil {
		d.t.Fatalf("in %s:\n%v", d.Path, err)
	}
}

// AwaitTree waits until the folder holds these files and no others.
func (d Dir) AwaitTree(want Tree) {
	d.t.Helper()
	Eventually(d.t, func() error {
		got, err := readTree(d.Path)
		if err != nil {
			return err
		}
		if err := got.Equal(want); err != nil {
			return fmt.Errorf("in %s:\n%w", d.Path, err)
		}
		return nil
	})
}

// Contains returns an error for each file of want that is missing or different.
func (tree Tree) Contains(want Tree) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if got, ok := tree[name]; !ok {
			errs = append(errs, fmt.Errorf("%s is missing", name))
		} else if got != want[name] {
			errs = append(errs, fmt.Errorf("%s is %v, want %v", name, got, want[name]))
		}
	}
	return errors.Join(errs...)
}

// Equal is Contains that also objects to extra files.
func (tree Tree) Equal(want Tree) error {
	errs := []error{tree.Contains(want)}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if _, ok := want[name]; !ok {
			errs = append(errs, fmt.Errorf("%s should not exist", name))
		}
	}
	return errors.Join(errs...)
}

// Mentions lists the files that have text in their name or content.
func (tree Tree) Mentions(text string) []string {
	var names []string
	for name, file := range tree {
		if strings.Contains(name, text) || strings.Contains(file.Data, text) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (f File) String() string {
	return fmt.Sprintf("{%v exec=%t %d bytes %.400q}", f.Type, f.Exec, len(f.Data), f.Data)
}

func readTree(root string) (Tree, error) {
	tree := Tree{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		tree[strings.TrimPrefix(path, root+"/")], err = readFile(path)
		return err
	})
	return tree, err
}

func readFile(path string) (File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return File{}, err
	}
	switch kind := info.Mode().Type(); kind {
	case 0:
		data, err := os.ReadFile(path)
		return File{Exec: info.Mode()&0o100 != 0, Data: string(data)}, err
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		return File{Type: kind, Data: target}, err
	default:
		return File{Type: kind}, nil
	}
}

// Under returns the files whose paths start so.
func (tree Tree) Under(start string) Tree {
	found := maps.Clone(tree)
	maps.DeleteFunc(found, func(path string, _ File) bool { return !strings.HasPrefix(path, start) })
	return found
}
