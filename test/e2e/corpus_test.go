//go:build linux

package e2e

import (
	"maps"
	"os"
	"slices"
	"testing"

	"skillclaw/test/rig"
)

// The corpus is four people's real libraries, some forked from the others.
func TestRealLibrariesMergeWithNoByteLost(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		corpus := rig.Corpus(t)
		m := rig.NewMachine(t, "ann", "claude", "codex", "hermes")
		extra := m.Home.Mkdir("extra")
		m.Configure("mount.max_listed", "0")
		folders := map[string]rig.Dir{"wshobson": m.Claude, "antigravity": m.Codex, "superpowers": m.Hermes, "composio": extra}

		versions := map[string][]rig.Tree{}
		for library, folder := range folders {
			rig.Check(t, os.CopyFS(folder.Path, os.DirFS(corpus.Join(library))))
			for _, name := range folder.Names() {
				versions[name] = append(versions[name], folder.Sub(name).Snapshot())
			}
		}
		var contested []string
		for name, trees := range versions {
			if len(trees) > 1 {
				contested = append(contested, name)
			}
		}
		wantEqual(t, "the number of names that libraries share", len(contested), 38)

		planted := extra.Names()[:5]
		for _, name := range planted {
			for _, folder := range []rig.Dir{m.Claude, m.Hermes} {
				rig.Check(t, os.CopyFS(folder.Join(name), os.DirFS(extra.Join(name))))
			}
		}
		before := map[string]rig.Tree{}
		for library, folder := range folders {
			before[library] = folder.Snapshot()
		}

		m.Mount(mode, extra.Path, "--agent", "claude", "--agent", "codex", "--agent", "hermes")
		names := slices.Collect(maps.Keys(versions))
		wantLibrary(t, m, names...)
		wantConflicts(t, m, contested...)
		for _, name := range planted {
			wantVersions(t, m, name, 1)
		}
		if problems := m.Status().Problems; len(problems) > 0 {
			t.Errorf("real skills should raise no problem: %+v", problems)
		}

		m.MustRun("unmount")
		for library, folder := range folders {
			folder.WantFiles(before[library])
			wantCatalog(t, folder, names...)
			// Every skill is one author's version whole, never a blend.
			for name, trees := range versions {
				got := folder.Sub(name).Snapshot()
				if !slices.ContainsFunc(trees, func(tree rig.Tree) bool { return maps.Equal(got, tree) }) {
					t.Errorf("%s is not as any library had it", folder.Join(name))
				}
			}
		}
	})
}
