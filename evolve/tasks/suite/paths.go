package suite

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// cleanPath checks the name of a file in a sandbox, and drops what is needless, such as "./".
func cleanPath(name string) (string, error) {
	elements := strings.Split(name[:min(len(name), maxPath)], "/")
	last := elements[len(elements)-1]
	why := ""
	switch {
	case len(name) > maxPath:
		why = fmt.Sprintf("is longer than %d bytes", maxPath)
	case strings.Contains(name, `\`):
		why = "has a backslash; separate folders with /"
	case strings.ContainsFunc(name, unicode.IsControl):
		why = "has a control character"
	case last == "" || last == ".":
		why = "does not name a file"
	case !filepath.IsLocal(name) || slices.Contains(elements, ".."):
		why = "leaves the sandbox"
	default:
		return path.Clean(name), nil
	}
	return "", fmt.Errorf("%.80q %s", name, why)
}

// cleanSandbox returns the files by clean path. It refuses those that could not be in
// one folder with each other and the deliverable, also where letter case is ignored.
func cleanSandbox(files map[string]string, deliverable string) (map[string]string, error) {
	if len(files) > maxFiles {
		return nil, fmt.Errorf("a sandbox may have at most %d files", maxFiles)
	}
	clean, taken := map[string]string{}, spellings{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := cleanPath(name)
		if err != nil {
			return nil, fmt.Errorf("the sandbox's file %w", err)
		}
		if _, twice := clean[file]; twice {
			return nil, fmt.Errorf("the sandbox has the file %.80q twice", file)
		}
		if err := taken.claim(file); err != nil {
			return nil, fmt.Errorf("the sandbox's file %w", err)
		}
		clean[file] = files[name]
	}
	if err := taken.claim(path.Clean(deliverable)); err != nil {
		return nil, fmt.Errorf("the grader's file %w", err)
	}
	return clean, nil
}

// spellings maps a lower-case path to the way it is written. A folder's ends in a slash.
type spellings map[string]string

func (s spellings) claim(file string) error {
	for p, mark := file, ""; p != "."; p, mark = path.Dir(p), "/" {
		key := strings.ToLower(p)
		switch other, ok := s[key]; {
		case !ok:
			s[key] = p + mark
		case other == p+mark:
			return nil
		default:
			return fmt.Errorf("%.80q collides with %.80q", file, other)
		}
	}
	return nil
}
