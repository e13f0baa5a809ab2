package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"skillclaw/evolve/proposal"
	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// Skills are all that an agent is given. The zero value is none.
type Skills struct {
	Trees map[string]skill.Tree
	Blobs skill.Blobs

	dirs map[string]string // of those that are in a workspace
}

// Names lists them.
func (s Skills) Names() []string { return append([]string{}, slices.Sorted(maps.Keys(s.Trees))...) }

func (s Skills) with(p *proposal.Proposal) Skills {
	trees := maps.Clone(s.Trees)
	trees[p.Skill] = p.Files
	return Skills{Trees: trees, Blobs: p}
}

// Active reads the skills that have been accepted, or that a person has put with those.
func (w *Workspace) Active() (Skills, error) {
	contents := skill.Contents{}
	s := Skills{Trees: map[string]skill.Tree{}, Blobs: contents, dirs: map[string]string{}}
	c, err := folder.OpenCollection(w.path(activeDir))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	defer c.Close()
	dirs, err := c.Find(".")
	for _, dir := range dirs {
		if dir == "." {
			return s, fmt.Errorf("%s has a SKILL.md of its own; each skill needs a folder there", w.path(activeDir))
		}
		name := path.Base(dir)
		b, err := c.Read(dir)
		if err == nil {
			_, err = skill.ReadHeader(b.Files, b.Contents)
		}
		if err = cmp.Or(err, skill.CheckName(name)); err == nil && s.dirs[name] != "" {
			err = fmt.Errorf("%s has the same name", s.dirs[name])
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", w.path(activeDir+"/"+dir), err)
		}
		s.Trees[name], s.dirs[name] = b.Files, dir
		maps.Copy(contents, b.Contents)
	}
	return s, err
}

// checkUnlinked refuses skills whose changes would be written outside the workspace.
func (w *Workspace) checkUnlinked(s Skills) error {
	home, err := filepath.EvalSymlinks(w.Dir)
	for _, dir := range append(slices.Collect(maps.Values(s.dirs)), ".") {
		if target, linkErr := filepath.EvalSymlinks(w.path(activeDir + "/" + dir)); linkErr == nil && err == nil && !folder.Within(target, home) {
			return fmt.Errorf("%s is a link, and evolving would change the original; put a copy there", w.path(activeDir+"/"+dir))
		}
	}
	return err
}

// checkFree says why a new skill can't have a name.
func (w *Workspace) checkFree(name string) error {
	if _, err := os.Lstat(w.path(activeDir + "/" + name)); err == nil {
		return fmt.Errorf("the name %q is taken", name)
	}
	return nil
}

// activate writes a change into a skill's folder. After a crash it can be done again.
func (w *Workspace) activate(dir string, p *proposal.Proposal) error {
	for _, file := range skill.Changed(p.Base, p.Files) {
		name, f := path.Join(activeDir, dir, file), p.Files.Get(file)
		if !f.Exists() {
			if err := os.Remove(w.path(name)); !errors.Is(err, fs.ErrNotExist) && err != nil {
				return err
			}
			continue
		}
		data, err := p.Blob(f.Hash)
		if err == nil {
			err = w.write(name, data)
		}
		if err == nil && f.Exec != p.Base.Get(file).Exec {
			err = os.Chmod(w.path(name), map[bool]fs.FileMode{false: 0o644, true: 0o755}[f.Exec])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
