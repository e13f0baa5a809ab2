//go:build linux

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func TestAMissingStoreDeletesNothing(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		disk := rig.TempDir(t)
		ann := member(t, mode, disk.Sub("share"), "ann", "claude", "codex")
		bob := member(t, mode, disk.Sub("share"), "bob", "claude")
		share(ann, bob, "deploy")
		disk.Rename("share", "away")

		edited := ann.Claude.Edit("deploy", 3, "Edited offline.")
		ann.Codex.Await("deploy/SKILL.md", edited)
		for _, command := range []string{"sync", "push", "pull", "list-remote"} {
			wantText(t, ann.Fail("skills", command), disk.Join("share"))
		}
		awaitProblem(t, ann, "", ".")

		ann.Stop()
		ann.Mount(mode)
		wantEqual(t, "the number of unsent changes", ann.Status().Unsent, 1)
		wantCatalog(t, ann.Claude, "deploy")
		wantCatalog(t, bob.Claude, "deploy")
		disk.WantNo("share") // a new one would split the group

		disk.Rename("away", "share")
		rig.Within(t, 2*rig.Patience, func() error { return bob.Claude.Holds("deploy/SKILL.md", edited) })
		ann.Sync()
		wantCalm(t, ann)
	})
}

func TestAnEmptiedStoreIsRefilled(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		share(ann, bob, "deploy")
		rig.Check(t, os.Rename(store.Join("team"), rig.TempDir(t).Join("lost")))

		// Whether the first attempt reports the loss or mends it, nothing may go.
		ann.Run("skills", "sync")
		bob.Run("skills", "sync")
		wantCatalog(t, ann.Claude, "deploy")
		wantCatalog(t, bob.Claude, "deploy")

		bob.Claude.Await("review/SKILL.md", ann.Claude.Add("review"))
		cat := member(t, mode, store, "cat", "claude")
		relay(ann, cat)
		wantCatalog(t, cat.Claude, "deploy", "review")
		wantConflicts(t, bob)
	})
}

func TestAStoreRestoredFromABackupRevertsNothing(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "claude", "codex")
		seed(ann, "deploy")
		backup := store.Snapshot()
		newer := ann.Claude.Edit("deploy", 3, "Newer than the backup.")
		seed(ann, "review")
		ann.Stop()
		store.Remove("team")
		for name, file := range backup {
			store.Write(name, file.Data)
		}

		// Bob's commit takes a number that Ann has already seen.
		bob := member(t, mode, store, "bob", "claude", "codex")
		seed(bob, "triage")
		ann.Mount(mode)
		relay(ann, bob)
		for _, m := range []*rig.Machine{ann, bob} {
			wantCatalog(t, m.Claude, "deploy", "review", "triage")
			m.Claude.Want("deploy/SKILL.md", newer)
		}
	})
}

// commitKey is where a store has a commit of the group "team".
func commitKey(seq int) string { return fmt.Sprintf("team/log/%020d", seq) }

func TestAMalformedCommitIsReportedAndPassedOver(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		share(ann, bob, "deploy")
		commits, err := filepath.Glob(store.Join("team/log/" + strings.Repeat("[0-9]", 20)))
		rig.Check(t, err)
		whole := store.Read(commitKey(len(commits)))

		for i, junk := range []string{noise(200), "", whole[:len(whole)/2]} {
			store.Write("junk", junk)
			store.Rename("junk", commitKey(len(commits)+1+i))
		}
		share(ann, bob, "review")
		awaitProblem(t, bob, "", `(?i)commit`)

		cat := member(t, mode, store, "cat", "claude")
		cat.Sync()
		wantCatalog(t, cat.Claude, "deploy", "review")
	})
}

func TestADamagedBlobCostsOnlyItsSkill(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "claude", "codex")
		ann.Claude.Write("atlas/map.bin", noise(1<<20))
		seed(ann, "atlas")
		text := seed(ann, "deploy")
		blobs := store.Sub("team/blobs")
		for name := range blobs.Snapshot() {
			blobs.Remove(name)
			blobs.Write(name, "Not what was stored.")
		}

		bob := member(t, mode, store, "bob", "claude")
		bob.Claude.Await("deploy/SKILL.md", text)
		awaitProblem(t, bob, "", `(?i)hash`)
		wantCatalog(t, bob.Claude, "deploy")
	})
}

func TestACommitThatExistsButCannotBeReadIsReported(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		share(ann, bob, "deploy")
		store.Link(commitKey(2), "nowhere") // creating it says that it exists, and reading it that it does not

		edited := ann.Claude.Edit("deploy", 3, "Ann's step.")
		wantText(t, ann.Fail("skills", "sync"), commitKey(2), "not a regular file")
		awaitProblem(t, ann, "", commitKey(2))
		wantEqual(t, "the number of unsent changes", ann.Status().Unsent, 1)

		store.Remove(commitKey(2))
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", edited)
		wantCalm(t, ann)
	})
}

func TestARemovalThatCarriesFilesIsRefused(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "claude", "codex")
		text := seed(ann, "deploy")
		first, _, _ := strings.Cut(store.Read(commitKey(1)), "\n")
		file := func(path string) string {
			return fmt.Sprintf(`{"path":%q,"sha256":"%x","size":%d}`, path, sha256.Sum256([]byte(text)), len(text))
		}
		change := fmt.Sprintf(`{"id":"x","skill":"deploy","removed":true,"files":[%s,%s],"author":"eve","reason":"edited"}`,
			file("../escaped.md"), file("SKILL.md"))
		store.Write("next", fmt.Sprintf(`{"format":1,"seq":2,"prev":"%x","changes":[%s]}`+"\n", sha256.Sum256([]byte(first)), change))
		store.Rename("next", commitKey(2))

		ann.Sync()
		awaitProblem(t, ann, store.Join(commitKey(2)), `"deploy".*refused`)
		wantVersions(t, ann, "deploy", 1)
		ann.Fail("skills", "rollback", "deploy", "2")
		ann.Claude.WantTree(rig.Tree{"deploy/SKILL.md": {Data: text}})
	})
}
