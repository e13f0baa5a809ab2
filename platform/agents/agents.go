// Package agents knows where each agent keeps its skills, and what else it keeps there.
package agents

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Agent is one kind of agent. The zero Agent describes a folder that is nobody's in particular.
type Agent struct {
	Name string
	// Categories is set if skills sit under category folders, not side by side.
	Categories bool
	// Catalog is how many skills it can take in.
	Catalog Catalog
	// State matches the names, besides dot-entries, that the agent keeps for itself among its skills.
	State []string
	// Bundled, if set, reads the names of the skills that the agent installs and updates itself.
	Bundled func(folder fs.FS) (map[string]bool, error)
	// Plain, if set, says why the folder must not be mounted over.
	Plain string

	home func() string
	// folder, if set, returns the skills folder, which is otherwise "skills" in the home.
	folder func(home string) string
	// profiles, if set, returns the directory that holds a further home for each profile.
	profiles func() string
}

// All returns the known agents. Hermes is first, since only its folder can tell a skill's category.
func All() []Agent {
	return []Agent{hermes, codex, claude, openclaw, opencode, qwenpaw, ironclaw, picoclaw, zeroclaw, nanoclaw, nemoclaw}
}

// Named returns the agent with the given name, or the zero Agent for no name.
func Named(name string) (Agent, error) {
	var names []string
	for _, a := range All() {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	if name == "" {
		return Agent{}, nil
	}
	return Agent{}, fmt.Errorf("unknown agent %q; use one of %s, or name its folder", name, strings.Join(names, ", "))
}

// Home is the directory that holds the agent's settings, which may not exist yet.
func (a Agent) Home() string { return a.home() }

// Folder is the agent's skills folder, which may not exist yet, or "" if it has none on this machine.
func (a Agent) Folder() string {
	if a.folder != nil {
		return a.folder(a.home())
	}
	return filepath.Join(a.home(), "skills")
}

// Installed reports whether the agent has a home on this machine.
func (a Agent) Installed() bool { return isDir(a.home()) }

// Profiles is the directory in which NAME/skills is a profile's folder, or "" if the agent has no profiles.
func (a Agent) Profiles() string {
	if a.profiles == nil {
		return ""
	}
	return a.profiles()
}

// With describes a folder that two agents share. It has categories only if both can read them.
func (a Agent) With(other Agent) Agent {
	switch {
	case a.Name == "":
		return other
	case other.Name == "":
		return a
	}
	a.Categories = a.Categories && other.Categories
	a.Plain = cmp.Or(a.Plain, other.Plain)
	if a.Catalog.Chars == 0 {
		a.Catalog = other.Catalog
	}
	a.State = slices.Concat(a.State, other.State)
	if a.Bundled == nil {
		a.Bundled = other.Bundled
	}
	return a
}
