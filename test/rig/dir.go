//go:build linux

package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// A Dir is a folder whose methods end the test when they fail. The names that
// they take are relative to it.
type Dir struct {
	t    testing.TB
	Path string
}

// TempDir makes a folder that lasts as long as the test. Unlike those of
// testing.TB, its path is short enough for a socket and open to other users.
func TempDir(t testing.TB) Dir {
	t.Helper()
	path, err := os.MkdirTemp(os.Getenv(envScratch), "")
	Check(t, err)
	Check(t, os.Chmod(path, 0o755))
	t.Cleanup(func() { removeAll(path) })
	path, err = filepath.EvalSymlinks(path)
	Check(t, err)
	return Dir{t, path}
}

// removeAll is os.RemoveAll that copes with read-only folders.
func removeAll(root string) {
	if os.RemoveAll(root) == nil {
		return
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(root)
}

// Join returns the full path of a name.
func (d Dir) Join(name string) string { return filepath.Join(d.Path, name) }

// Sub returns a folder below d, which need not exist.
func (d Dir) Sub(name string) Dir { return Dir{d.t, d.Join(name)} }

// Mkdir makes a folder and its parents.
func (d Dir) Mkdir(name string) Dir {
	d.t.Helper()
	Check(d.t, os.MkdirAll(d.Join(name), 0o755))
	return d.Sub(name)
}

// Write saves a file in place, making its parents.
func (d Dir) Write(name, text string) {
	d.t.Helper()
	d.WriteMode(name, text, 0o644)
}

// WriteMode is Write with the permissions for a new file.
func (d Dir) WriteMode(name, text string, perm fs.FileMode) {
	d.t.Helper()
	d.Mkdir(filepath.Dir(name))
	Check(d.t, os.WriteFile(d.Join(name), []byte(text), perm))
}

// Add writes a Skill named after its folder, and returns the text.
func (d Dir) Add(folder string) string {
	d.t.Helper()
	text := Skill(filepath.Base(folder))
	d.Write(folder+"/SKILL.md", text)
	return text
}

// Edit rewrites one step of a skill, and returns the new text.
func (d Dir) Edit(folder string, step int, words string) string {
	d.t.Helper()
	text := WithStep(d.Read(folder+"/SKILL.md"), step, words)
	d.Write(folder+"/SKILL.md", text)
	return text
}

// Link makes a symbolic link and its parents.
func (d Dir) Link(name, target string) {
	d.t.Helper()
	d.Mkdir(filepath.Dir(name))
	Check(d.t, os.Symlink(target, d.Join(name)))
}

// Rename moves a file or folder, making its new parents.
func (d Dir) Rename(from, to string) {
	d.t.Helper()
	d.Mkdir(filepath.Dir(to))
	Check(d.t, os.Rename(d.Join(from), d.Join(to)))
}

// Remove deletes a file or a whole folder.
func (d Dir) Remove(name string) {
	d.t.Helper()
	Check(d.t, os.RemoveAll(d.Join(name)))
}

// Read returns a file's content.
func (d Dir) Read(name string) string {
	d.t.Helper()
	data, err := os.ReadFile(d.Join(name))
	Check(d.t, err)
	return string(data)
}

// Stat describes a file, without following a link.
func (d Dir) Stat(name string) fs.FileInfo {
	d.t.Helper()
	info, err := os.Lstat(d.Join(name))
	Check(d.t, err)
	return info
}

// Names lists the folder, in order.
func (d Dir) Names() []string {
	d.t.Helper()
	entries, err := os.ReadDir(d.Path)
	Check(d.t, err)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Holds returns an error unless the file has exactly this content.
func (d Dir) Holds(name, want string) error {
	got, err := os.ReadFile(d.Join(name))
	if err == nil && string(got) != want {
		return fmt.Errorf("%s holds\n%.2000q\nwant\n%.2000q", d.Join(name), got, want)
	}
	return err
}

// Lacks returns an error unless nothing has this name.
func (d Dir) Lacks(name string) error {
	_, err := os.Lstat(d.Join(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(fmt.Errorf("%s should not exist", d.Join(name)), err)
}

// Want requires that a file has this content now.
func (d Dir) Want(name, text string) {
	d.t.Helper()
	Check(d.t, d.Holds(name, text))
}

// WantNo requires that none of the names exists now.
func (d Dir) WantNo(names ...string) {
	d.t.Helper()
	for _, name := range names {
		Check(d.t, d.Lacks(name))
	}
}

// Await waits until a file has this content.
func (d Dir) Await(name, text string) {
	d.t.Helper()
	Eventually(d.t, func() error { return d.Holds(name, text) })
}

// AwaitNo waits until nothing has this name.
func (d Dir) AwaitNo(name string) {
	d.t.Helper()
	Eventually(d.t, func() error { return d.Lacks(name) })
}

// FixedDir makes an empty folder at a path that is the same on every computer, for
// files that name their own place. It waits for any other test that has it.
func FixedDir(t testing.TB, name string) Dir {
	t.Helper()
	path := filepath.Join("/tmp", name)
	lock := flock.New(fmt.Sprintf("%s.%d.lock", path, os.Getuid()))
	Check(t, lock.Lock())
	t.Cleanup(func() { removeAll(path); _ = lock.Close() })
	removeAll(path)
	Check(t, os.Mkdir(path, 0o755))
	return Dir{t, path}
}
