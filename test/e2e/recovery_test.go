//go:build linux

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

func TestALostCacheIsRebuiltWithoutRevertingOrPublishing(t *testing.T) {
	garbage := noise(64 << 10)
	damages := map[string]func(t *testing.T, state rig.Dir){
		"deleted":     func(_ *testing.T, state rig.Dir) { state.Remove("cache.db") },
		"overwritten": func(_ *testing.T, state rig.Dir) { state.Write("cache.db", garbage) },
		// The header is sound, so the database opens and fails only when it is read.
		"torn": func(t *testing.T, state rig.Dir) {
			data, header := state.Read("cache.db"), 2*os.Getpagesize()
			state.Write("cache.db", data[:header]+noise(len(data)-header))
		},
	}
	t.Parallel()
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
				store := rig.TempDir(t)
				bob := member(t, mode, store, "bob", "claude")
				ann := rig.NewMachine(t, "ann", "claude")
				diary := ann.Claude.Add("diary")
				ann.Join(store, "team")
				ann.Mount(mode)
				share(bob, ann, "behind")
				share(bob, ann, "edited")
				ann.Stop()

				damage(t, ann.State)
				newer := bob.Claude.Edit("behind", 3, "Newer than Ann's copy.")
				bob.Sync()
				edited := ann.Claude.Edit("edited", 3, "Of unknown origin.")
				unknown := ann.Claude.Add("unheard-of")
				ann.Mount(mode)
				relay(ann, bob)

				ann.Claude.Want("diary/SKILL.md", diary)
				ann.Claude.Want("behind/SKILL.md", newer)
				ann.Claude.Want("edited/SKILL.md", edited)
				ann.Claude.Want("unheard-of/SKILL.md", unknown)
				wantConflicts(t, ann, "edited")
				wantSpace(t, ann, "unheard-of", "personal")
				wantVersions(t, bob, "behind", 2)
				wantNoTrace(t, store, "diary", "unheard-of", "Of unknown origin.")

				if name != "deleted" {
					aside, err := filepath.Glob(ann.State.Join("cache.db.corrupt-*"))
					rig.Check(t, err)
					wantEqual(t, "the number of databases set aside", len(aside), 1)
					wantText(t, ann.MustRun("logs"), "corrupt")
				}
			})
		})
	}
}

// smallDisk mounts a little file system. Calling fill uses up all of it but a
// few pages, and calling the function that fill returns gives the space back.
func smallDisk(t *testing.T) (disk rig.Dir, fill func() (free func())) {
	rig.NeedRoot(t)
	disk = rig.TempDir(t)
	rig.Check(t, unix.Mount("tmpfs", disk.Path, "tmpfs", 0, "size=32m,mode=0755"))
	t.Cleanup(func() { rig.Check(t, unix.Unmount(disk.Path, unix.MNT_DETACH)) })
	return disk, func() func() {
		var stat unix.Statfs_t
		rig.Check(t, unix.Statfs(disk.Path, &stat))
		disk.Write("ballast", string(make([]byte, int(stat.Bavail-4)*os.Getpagesize())))
		return func() { disk.Remove("ballast") }
	}
}

func TestAFullStateDiskIsReportedAndHarmsNoFolder(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		disk, fill := smallDisk(t)
		m := rig.NewMachine(t, "ann", "claude", "codex")
		m.State = disk.Sub("state")
		m.Setenv("SKILLCLAW_HOME", m.State.Path)
		m.Mount(mode)
		seed(m, "deploy")
		before := m.Codex.Snapshot()

		free := fill()
		m.Claude.Write("deploy/data.bin", noise(1<<20))
		m.Claude.Edit("deploy", 3, "See the data.")
		after := m.Claude.Snapshot()
		awaitProblem(t, m, "", `no space|disk is full`)
		m.Claude.WantTree(after)
		m.Codex.WantFiles(before)

		free()
		m.Sync()
		m.Codex.WantTree(after)
		wantCalm(t, m)
	})
}

func TestAFullFolderKeepsItsVersionWhole(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		disk, fill := smallDisk(t)
		full := disk.Mkdir("skills")
		m := rig.NewMachine(t, "ann", "claude")
		m.Claude.Write("deploy/data.bin", "Small at first.")
		m.Claude.Add("deploy")
		m.Mount(mode, full.Path, "--agent", "claude")

		free := fill()
		m.Claude.Write("deploy/data.bin", noise(1<<20))
		awaitProblem(t, m, full.Path, `no space|disk is full`)
		full.Want("deploy/data.bin", "Small at first.")
		if err := os.WriteFile(full.Join("loose.bin"), make([]byte, 1<<20), 0o644); !errors.Is(err, unix.ENOSPC) {
			t.Fatalf("writing to the full folder gave %v, want ENOSPC", err)
		}
		full.Remove("loose.bin")

		free()
		m.Sync()
		full.WantTree(m.Claude.Snapshot())
		full.Want("deploy/data.bin", noise(1<<20))
		wantVersions(t, m, "deploy", 2)
		wantCalm(t, m)
	})
}

func TestARebuiltCacheRevivesNoRemovedOrRenamedSkill(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		share(ann, bob, "retired")
		text := share(ann, bob, "deploy")
		ann.Stop()
		ann.State.Remove("cache.db")
		bob.MustRun("skills", "remove", "retired")
		bob.Claude.Rename("deploy", "ship")
		bob.Sync()

		ann.Mount(mode)
		relay(ann, bob)
		for _, m := range []*rig.Machine{ann, bob} {
			wantLibrary(t, m, "ship")
			wantSkills(t, m.Claude, rig.Tree{"ship/SKILL.md": {Data: text}})
		}
	})
}

func TestAnUnsentVersionOutlivesItsRemovalAndTheCache(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	share(ann, bob, "deploy")
	ann.Stop()
	rig.Check(t, os.Rename(store.Path, store.Path+".away"))
	defer func() { rig.Check(t, os.Rename(store.Path+".away", store.Path)) }()
	ann.Claude.Edit("deploy", 3, "Never sent.")
	ann.MustRun("skills", "remove", "deploy")
	ann.State.Remove("cache.db")
	wantTrace(t, ann.State.Sub("discarded"), "Never sent.")
}
