//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// wantNames compares two lists in any order.
func wantNames(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is missing from:\n%s", part, got)
		}
	}
}

func wantNoText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Fatalf("%q should not be in:\n%s", part, got)
		}
	}
}

// wantTrace requires that some file below dir has the text.
func wantTrace(t *testing.T, dir rig.Dir, text string) {
	t.Helper()
	if len(dir.Snapshot().Mentions(text)) == 0 {
		t.Fatalf("no file in %s has %q", dir.Path, text)
	}
}

// wantWithheld requires that none of the texts is in a store which a new skill
// of the machine's does reach, so that the search is known to be able to find things.
func wantWithheld(t *testing.T, m *rig.Machine, store rig.Dir, texts ...string) {
	t.Helper()
	m.Sync() // a skill that appears just as a personal one vanishes is taken to be personal
	public := m.Claude.Add("public")
	m.Sync()
	wantTrace(t, store, step(public, 1))
	wantNoTrace(t, store, texts...)
}

// wantNoTrace requires that no file below dir has any of the texts, in its name or content.
func wantNoTrace(t *testing.T, dir rig.Dir, texts ...string) {
	t.Helper()
	tree := dir.Snapshot()
	for _, text := range texts {
		if files := tree.Mentions(text); len(files) > 0 {
			t.Fatalf("%q reached %v in %s", text, files, dir.Path)
		}
	}
}

// wantCatalog requires that an agent that lists a flat folder finds just these skills.
func wantCatalog(t *testing.T, dir rig.Dir, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(dir.Names(), func(name string) bool {
		_, err := os.Stat(dir.Join(name + "/SKILL.md"))
		return err != nil
	})
	wantNames(t, "skills in "+dir.Path, got, want...)
}

// wantSkills requires that a member's folder holds just these files, besides
// the .gitignore that keeps the group's skills out of git.
func wantSkills(t *testing.T, dir rig.Dir, want rig.Tree) {
	t.Helper()
	got := dir.Snapshot()
	delete(got, ".gitignore")
	if err := got.Equal(want); err != nil {
		t.Fatalf("in %s:\n%v", dir.Path, err)
	}
}

func wantLibrary(t *testing.T, m *rig.Machine, want ...string) {
	t.Helper()
	wantNames(t, m.Name+"'s library", slices.Collect(maps.Keys(m.List())), want...)
}

func wantSpace(t *testing.T, m *rig.Machine, name, want string) {
	t.Helper()
	wantEqual(t, "the space of "+m.Name+"'s "+name, m.List()[name].Space, want)
}

func wantVersions(t *testing.T, m *rig.Machine, name string, want int) {
	t.Helper()
	if log := m.Log(name); len(log) != want {
		t.Fatalf("%s: %s should have %d versions: %+v", m.Name, name, want, log)
	}
}

func wantConflicts(t *testing.T, m *rig.Machine, want ...string) {
	t.Helper()
	wantNames(t, m.Name+"'s conflicts", m.Status().Conflicted(), want...)
}

// wantCalm requires that status has nothing for a person to do or wait for.
func wantCalm(t *testing.T, m *rig.Machine) {
	t.Helper()
	if status := m.Status(); len(status.Conflicts)+len(status.Problems)+status.Unsent > 0 {
		t.Fatalf("%s: status should be clear: %+v", m.Name, status)
	}
}

// awaitProblem waits until status reports a problem at or below a path, with a
// message that matches the pattern. An empty path stands for any.
func awaitProblem(t *testing.T, m *rig.Machine, path, pattern string) {
	t.Helper()
	message := regexp.MustCompile(pattern)
	rig.Eventually(t, func() error {
		problems := m.Status().Problems
		for _, p := range problems {
			if strings.HasPrefix(p.Path, path) && message.MatchString(p.Message) {
				return nil
			}
		}
		return fmt.Errorf("%s: no problem at %q matches %q: %+v", m.Name, path, pattern, problems)
	})
}

func awaitStopped(t *testing.T, m *rig.Machine) {
	t.Helper()
	rig.Eventually(t, func() error {
		if status := m.Status(); status.Running {
			return fmt.Errorf("%s: daemon %d is still running", m.Name, status.PID)
		}
		return m.Unmounted()
	})
}
