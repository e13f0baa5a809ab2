package runner

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"skillclaw/proxy/wire"
)

// hidden is the paths that an agent must not read, each also without its links.
type hidden []string

func newHidden(paths []string) (h hidden) {
	for _, path := range paths {
		h = append(h, filepath.Clean(path))
		if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != h[len(h)-1] {
			h = append(h, resolved)
		}
	}
	return h
}

// spare reports a path that the run needs, and that hiding would take from it.
func (h hidden) spare(needed ...string) error {
	for _, path := range h {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the hidden path %s is not absolute", path)
		}
		for _, need := range newHidden(needed) {
			if rest, err := filepath.Rel(path, need); err == nil && filepath.IsLocal(rest) {
				return fmt.Errorf("%s is inside %s, which is hidden from the agent; move one of them", need, path)
			}
		}
	}
	return nil
}

// cleanPath leaves the hidden directories out of a PATH.
func (h hidden) cleanPath(list string) string {
	dirs := slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return h.namedIn(dir) != "" })
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// namedIn returns a hidden path that stands in a text whole, or as the start of one below it.
func (h hidden) namedIn(text string) string {
	return h.match(text, `(?:^|[^\w.-]|\.\.|\\[nt])`, `(?:$|[^\w.-])`)
}

// match finds a path between two patterns, with its separators written in any way that JSON or a system has.
func (h hidden) match(text, before, after string) string {
	for _, path := range h {
		if !strings.Contains(text, filepath.Base(path)) {
			continue
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(filepath.ToSlash(path)), "/", `[/\\]+`)
		if found, _ := regexp.MatchString(before+pattern+after, text); found {
			return path
		}
	}
	return ""
}

// readIn returns a hidden path that a call names, or whose lines a search has printed. To list its name is not to read it.
func (h hidden) readIn(threads [][]wire.Message) string {
	for _, m := range slices.Concat(threads...) {
		for _, call := range m.Calls {
			if path := h.namedIn(call.Arguments); path != "" {
				return path
			}
		}
		if m.Role == wire.Tool {
			if path := h.match(strings.Join(m.Text, "\n"), `(?m)(?:^|\\n|")`, `(?:[/\\][^\s:"]*)?:(?:[^\n\\]|\\[^n])`); path != "" {
				return path
			}
		}
	}
	return ""
}
