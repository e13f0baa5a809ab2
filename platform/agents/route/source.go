package route

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"skillclaw/platform/agents/settings"
	"skillclaw/platform/durable"
)

// A source is a settings file, which need not exist.
type source struct {
	Path   string
	Format settings.Format
}

// content is the state of a file.
type content struct {
	Exists bool
	Text   string
	Mode   fs.FileMode
}

// target follows links, since renaming over one would cut it off from the dotfiles that it points into.
func (s source) target() (string, error) {
	target, err := filepath.EvalSymlinks(s.Path)
	if !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	if to, err := os.Readlink(s.Path); err == nil {
		return "", fmt.Errorf("%s links to %s, which does not exist; mend or remove the link", s.Path, to)
	}
	return s.Path, nil
}

func (s source) read() (content, error) {
	info, err := os.Stat(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	if err != nil {
		return content{}, err
	}
	if !info.Mode().IsRegular() {
		return content{}, fmt.Errorf("%s is not a regular file", s.Path)
	}
	data, err := os.ReadFile(s.Path)
	return content{true, string(data), info.Mode().Perm()}, err
}

func (s source) parse(c content) (*settings.Document, error) {
	return settings.Parse(s.Path, s.Format, c.Text)
}

func (s source) load() (*settings.Document, error) {
	c, err := s.read()
	if err != nil {
		return nil, err
	}
	return s.parse(c)
}

// replace changes the file from old to next. It looks again first, because agents write their own settings.
func (s source) replace(old, next content) error {
	if old == next {
		return nil
	}
	target, err := s.target()
	if err != nil {
		return err
	}
	if now, err := s.read(); err != nil || now != old {
		return errors.Join(err, fmt.Errorf("%s changed while it was being edited; try again", s.Path))
	}
	if !next.Exists {
		return errors.Join(os.Remove(target), durable.SyncDir(filepath.Dir(target)))
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(target, []byte(next.Text), next.Mode); err != nil {
		return fmt.Errorf("write %s: %w", s.Path, err)
	}
	return nil
}

// missingDirs lists the directories that writing the file would make, deepest first.
func (s source) missingDirs() (dirs []string) {
	for dir := filepath.Dir(s.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dirs = append(dirs, dir)
	}
	return dirs
}
