package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether the clean, absolute path p is dir or lies under it.
func Within(p, dir string) bool {
	dir = strings.TrimSuffix(dir, string(filepath.Separator))
	if len(p) < len(dir) || len(p) > len(dir) && p[len(dir)] != filepath.Separator {
		return false
	}
	return p[:len(dir)] == dir || mayFoldCase && strings.EqualFold(p[:len(dir)], dir)
}

// isLink is also true of a junction, which is how folders are usually linked on Windows.
func isLink(mode fs.FileMode) bool {
	return mode&fs.ModeSymlink != 0 || mode.Type() == fs.ModeIrregular
}

// Resolve follows the links in an absolute path, as filepath.EvalSymlinks does,
// but looks at nothing in or below the served folders: a process that enters
// its own mount can't be killed. What can't be looked at, such as a
// missing folder or a dead mount, is kept as it is.
func Resolve(p string, served []string) (string, error) {
	volume := filepath.VolumeName(p)
	at, todo := volume+string(filepath.Separator), elements(p[len(volume):])
	for links := 0; len(todo) > 0; {
		next := filepath.Join(at, todo[0])
		todo = todo[1:]
		if slices.ContainsFunc(served, func(dir string) bool { return Within(next, dir) }) {
			at = next
			continue
		}
		if info, err := os.Lstat(next); err != nil || !isLink(info.Mode()) {
			at = next
			continue
		}
		if links++; links > 40 {
			return "", errors.New("the link is a loop")
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			volume = filepath.VolumeName(target)
			at, target = volume+string(filepath.Separator), target[len(volume):]
		}
		todo = append(elements(target), todo...)
	}
	return at, nil
}

func elements(p string) []string { return strings.Split(filepath.ToSlash(p), "/") }

// resolveLink returns where the link at dir leads, or ErrForeign if that overlaps a served folder.
func (f *Folder) resolveLink(dir string) (string, error) {
	target, err := f.root.Readlink(dir)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(target) {
		// Not Join, which would settle ".." before the links that precede it.
		target = filepath.Join(f.path, path.Dir(dir)) + string(filepath.Separator) + target
	}
	served := f.opts.Served()
	resolved, err := Resolve(target, served)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(served, func(s string) bool { return Within(resolved, s) || Within(s, resolved) }) {
		return "", ErrForeign
	}
	return resolved, nil
}

// openSkill opens a skill's directory. linked is where it leads, if it is a link.
func (f *Folder) openSkill(dir string) (root *os.Root, linked string, err error) {
	info, err := f.root.Lstat(dir)
	if err == nil && isLink(info.Mode()) {
		if linked, err = f.resolveLink(dir); err != nil {
			return nil, "", err
		}
		// A checkout that is away for a while is unreadable, not absent.
		if info, err = os.Stat(linked); missing(err) {
			return nil, "", errors.New("the link leads nowhere")
		}
	}
	switch {
	case missing(err) || err == nil && !info.IsDir():
		return nil, "", ErrAbsent
	case err != nil:
		return nil, "", err
	case linked != "":
		root, err = openRoot(linked)
	default:
		root, err = f.root.OpenRoot(dir)
	}
	return root, linked, err
}
