package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillclaw/fs/skill"
)

// WriteTo puts the files in a directory.
func (w *Workspace) WriteTo(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range w.Files {
		data, err := w.Blob(f.Hash)
		if err == nil {
			err = root.MkdirAll(filepath.Dir(f.Path), 0o700)
		}
		if err == nil {
			err = root.WriteFile(f.Path, data, map[bool]fs.FileMode{false: 0o600, true: 0o700}[f.Exec])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadBack replaces one folder of the workspace with what a program has left of it in a directory.
func (w *Workspace) ReadBack(dir, area string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files := slices.DeleteFunc(slices.Clone(w.Files), func(f skill.File) bool { return strings.HasPrefix(f.Path, area+"/") })
	spareFiles, spareBytes := len(w.Under(area))+skill.MaxFiles, w.Under(area).Size()+mostWritten
	err = fs.WalkDir(root.FS(), area, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("the agent left %s, which is no ordinary file", name)
		}
		if spareFiles, spareBytes = spareFiles-1, spareBytes-info.Size(); spareFiles < 0 || spareBytes < 0 {
			return errTooMuch
		}
		data, err := root.ReadFile(name)
		f := w.Files.Get(name)
		if runtime.GOOS != "windows" {
			f.Exec = info.Mode()&0o100 != 0
		}
		if f.Hash != skill.Sum(data) {
			f = w.keep(name, data, f.Exec)
		}
		files = append(files, f)
		return err
	})
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || len(w.Under(area)) > 0) {
		return err
	}
	w.Files = skill.NewTree(files)
	return nil
}
