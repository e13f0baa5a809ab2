package runner

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

// realHome is the directory of the user's own profile for an agent that platform/agents knows.
func realHome(name string) string {
	a, _ := agents.Named(name)
	return a.Home()
}

func inUserHome(name string) string {
	home, _ := os.UserHomeDir() // without one, no profile is found
	return filepath.Join(home, filepath.FromSlash(name))
}

// load reads a file of the user's profile, of which a missing one is empty. The result is never nil.
func (s *stage) load(format settings.Format, path ...string) settings.Table {
	name, values := filepath.Join(path...), settings.Table{}
	data, err := os.ReadFile(name)
	if err == nil {
		var doc *settings.Document
		if doc, err = settings.Parse(name, format, string(data)); err == nil {
			maps.Copy(values, doc.Table())
		}
	}
	if !errors.Is(err, fs.ErrNotExist) {
		s.fail(err)
	}
	return values
}

// pick returns those of the named settings that are there.
func pick(from settings.Table, names ...string) settings.Table {
	picked := settings.Table{}
	for _, name := range names {
		if value, ok := from[name]; ok {
			picked[name] = value
		}
	}
	return picked
}

// below returns the table at a key, which it makes if need be.
func below(t settings.Table, key ...string) settings.Table {
	for _, name := range key {
		next, ok := t[name].(settings.Table)
		if !ok {
			next = settings.Table{}
			t[name] = next
		}
		t = next
	}
	return t
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

// merge lays one table over another, at every depth.
func merge(into, from settings.Table) {
	for name, value := range from {
		if table, ok := value.(settings.Table); ok {
			merge(below(into, name), table)
		} else {
			into[name] = value
		}
	}
}

// rewrite replaces every string in some settings. Edit also gets the name that the string stands under.
func rewrite(t settings.Table, edit func(name, value string) string) {
	var walk func(name string, value any) any
	walk = func(name string, value any) any {
		switch v := value.(type) {
		case string:
			return edit(name, v)
		case settings.Table:
			rewrite(v, edit)
		case []any:
			for i := range v {
				v[i] = walk(name, v[i])
			}
		}
		return value
	}
	for name, value := range t {
		t[name] = walk(name, value)
	}
}
