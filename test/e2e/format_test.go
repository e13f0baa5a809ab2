//go:build linux

package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

// The archives in testdata hold a group's store and a member's home as each
// format left them. Every later version must open all of them, so one that has
// been released is never written again.

var writeFixture = flag.String("write-fixture", "", "write what this version stores to the `FILE`, a zip archive; -run picks which")

const fixtureDir = "skillclaw-fixture"

// The fixture's texts are spelled out, so that they don't change with the rig.
func stored(name string, lines ...string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n---\n%s\n", name, strings.Join(lines, "\n\n"))
}

var (
	storedDeploy = []string{
		stored("deploy", "Build it.", "Test it.", "Ship it."),
		stored("deploy", "Build it twice.", "Test it.", "Ship it."),
		stored("deploy", "Build it twice.", "Test it.", "Ship it on Monday."),
	}
	storedDiary = []string{stored("diary", "Dear diary, it rained all day."), stored("diary", "Dear diary, the sun came out at last.")}
	storedModel = strings.Repeat("weights ", 40_000)
)

const storedRollbacks = 30 // enough for a pack

func TestWriteLibraryFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("it runs with -write-fixture")
	}
	root := rig.FixedDir(t, fixtureDir)
	store := root.Mkdir("store")
	ann := rig.NewMachineIn(t, root, "ann", "claude", "hermes")
	save := func(dir rig.Dir, m *rig.Machine, name, text string) {
		dir.Write(name+"/SKILL.md", text)
		m.Sync()
	}
	for _, text := range storedDiary {
		save(ann.Claude, ann, "diary", text)
	}
	ann.MustRun("skills", "private", "diary")
	ann.Join(store, "team")
	ann.Mount(rig.Plain)
	bob := member(t, rig.Plain, store, "bob", "claude", "hermes")

	bob.Claude.WriteMode("deploy/run.sh", "#!/bin/sh\n", 0o755)
	bob.Claude.Write("deploy/model.bin", storedModel)
	for _, text := range storedDeploy {
		save(bob.Claude, bob, "deploy", text)
	}
	save(bob.Hermes, bob, "ml/train", stored("train", "Warm up, then decay the rate."))
	save(bob.Claude, bob, "old-name", stored("renamed", "A skill that got a better name later on."))
	bob.Claude.Rename("old-name", "renamed")
	save(bob.Claude, bob, "retired", stored("retired", "Use the fax machine."))
	bob.MustRun("skills", "remove", "retired")
	for _, line := range []string{"Knock.", leak} {
		save(bob.Claude, bob, "door", stored("door", line))
	}
	bob.MustRun("skills", "purge", "door", "2")
	for i := range storedRollbacks {
		bob.MustRun("skills", "rollback", "deploy", fmt.Sprint(2+i%2))
	}
	bob.Sync()
	imported := stored("imported", "From the Python client.")
	store.Write("team/skills/imported/SKILL.md", imported)
	entry := fmt.Sprintf(`{"name": "imported", "version": 1, "sha256": "%x", "uploaded_by": "pat"}`, sha256.Sum256([]byte(imported)))
	store.Write("team/manifest.jsonl", store.Read("team/manifest.jsonl")+entry+"\n")
	save(bob.Claude, bob, "disputed", stored("disputed", "Tabs or spaces."))
	ann.Sync()
	ann.Stop()
	save(bob.Claude, bob, "disputed", stored("disputed", "Tabs."))
	save(ann.Claude, ann, "disputed", stored("disputed", "Spaces."))
	bob.Stop()

	root.Rename("store", "away")
	ann.Mount(rig.Plain)
	ann.Claude.Remove("train")
	ann.Claude.Write("unsent/SKILL.md", stored("unsent", "Written on a train."))
	ann.Claude.Write("held/SKILL.md", stored("held", "postgresql://app:q8Zr3Kd7Vx2Mw9Tb@db.internal.net/app"))
	ann.Fail("skills", "sync")
	ann.Stop()
	root.Rename("away", "store")
	packFixture(t, root, ann)
}

func packFixture(t *testing.T, root rig.Dir, m *rig.Machine) {
	m.State.Remove("skillclaw.log")
	out, err := os.Create(*writeFixture)
	rig.Check(t, err)
	archive := zip.NewWriter(out)
	rig.Check(t, errors.Join(archive.AddFS(os.DirFS(root.Path)), archive.Close(), out.Close()))
}

func unpackFixture(t *testing.T, name string) rig.Dir {
	root := rig.FixedDir(t, fixtureDir)
	archive, err := zip.OpenReader("testdata/" + name)
	rig.Check(t, err)
	rig.Check(t, errors.Join(os.CopyFS(root.Path, archive), archive.Close()))
	return root
}

func wantStoredGroup(t *testing.T, m *rig.Machine) {
	t.Helper()
	m.Claude.Sub("deploy").WantTree(rig.Tree{
		"SKILL.md": {Data: storedDeploy[2]}, "run.sh": {Data: "#!/bin/sh\n", Exec: true}, "model.bin": {Data: storedModel},
	})
	m.Hermes.Want("ml/train/SKILL.md", stored("train", "Warm up, then decay the rate."))
	m.Hermes.Want("disputed/SKILL.md", stored("disputed", "Tabs."))
	m.Claude.Want("door/SKILL.md", stored("door", "Knock."))
	m.Claude.Want("imported/SKILL.md", stored("imported", "From the Python client."))
	wantVersions(t, m, "deploy", len(storedDeploy)+storedRollbacks)
	wantVersions(t, m, "renamed", 2)
	wantEqual(t, "version 1", m.MustRun("skills", "show", "deploy", "1"), storedDeploy[0])
	wantText(t, m.Fail("skills", "show", "door", "2"), "purged")
	m.MustRun("skills", "restore", "retired")
	m.Claude.Want("retired/SKILL.md", stored("retired", "Use the fax machine."))
}

func TestAStoreOfFormat1Opens(t *testing.T) {
	t.Parallel()
	for _, packs := range []bool{true, false} {
		t.Run(fmt.Sprint("packs=", packs), func(t *testing.T) {
			store := unpackFixture(t, "format-1.zip").Sub("store")
			if store.Stat("team/packs"); !packs {
				store.Remove("team/packs")
			}
			m := member(t, rig.Plain, store, "cat", "claude", "hermes")
			wantLibrary(t, m, "deploy", "train", "renamed", "door", "imported", "disputed")
			wantStoredGroup(t, m)
			m.Sync()
			wantCalm(t, m)
			wantNames(t, "members", memberNames(m), "ann", "bob", "cat")
		})
	}
}

func TestAHomeOfFormat1Opens(t *testing.T) {
	t.Parallel()
	root := unpackFixture(t, "format-1.zip")
	ann := rig.NewMachineIn(t, root, "ann")
	// Without its store and its folders, the home alone has the library.
	root.Rename("store", "away")
	wantLibrary(t, ann, "deploy", "train", "renamed", "door", "imported", "disputed", "diary", "unsent", "held")
	wantConflicts(t, ann, "disputed")
	wantEqual(t, "unsent", ann.Status().Unsent, 2)
	root.Rename("away", "store")

	ann.Mount(rig.Plain)
	ann.Sync()
	wantStoredGroup(t, ann)
	ann.Claude.Want("disputed/SKILL.md", stored("disputed", "Spaces."))
	ann.Claude.WantNo("train")
	wantEqual(t, "version 1", ann.MustRun("skills", "show", "diary", "1"), storedDiary[0])
	wantText(t, ann.Fail("skills", "push", "diary"), "private")
	awaitProblem(t, ann, "", "credential")
	wantTrace(t, root.Sub("store"), "Written on a train.")
	wantNoTrace(t, root.Sub("store"), "Dear diary", "postgresql://")
	wantNoText(t, ann.State.Read("skillclaw.log"), "rebuilding")
}
