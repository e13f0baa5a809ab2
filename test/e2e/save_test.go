//go:build linux

package e2e

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"skillclaw/test/rig"
)

func TestEveryWayOfSavingMakesOneVersion(t *testing.T) {
	// Each script runs in the skill's folder. The new text is in ~/new/SKILL.md.
	scripts := map[string]string{
		"vim":   `vim -u NONE -i NONE -N -es -c 'set writebackup backupcopy=no' -c '%s/^3\. .*/3. Saved./' -c wq SKILL.md`,
		"sed":   `sed -i 's/^3\. .*/3. Saved./' SKILL.md`,
		"rsync": `rsync --ignore-times ~/new/SKILL.md SKILL.md`,
		"cp":    `cp ~/new/SKILL.md SKILL.md`,
		"mv":    `cp ~/new/SKILL.md .SKILL.md.tmp.k3x9; sleep 0.5; mv .SKILL.md.tmp.k3x9 SKILL.md`,
		"git":   `git init -q ~/new; git -C ~/new add .; git --git-dir="$HOME/new/.git" --work-tree=. checkout -- SKILL.md`,
		// A slow writer: the file is empty for a while, then valid but short.
		"sh": `{ sleep 0.7; head -n 8 ~/new/SKILL.md; sleep 0.7; tail -n +9 ~/new/SKILL.md; } >SKILL.md`,
	}
	t.Parallel()
	for tool, script := range scripts {
		t.Run(tool, func(t *testing.T) {
			rig.NeedTools(t, tool)
			rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
				m := solo(t, mode)
				before := seed(m, "deploy")
				after := rig.WithStep(before, 3, "Saved.")
				m.Home.Write("new/SKILL.md", after)

				stop := keepReading(t, m.Codex.Join("deploy/SKILL.md"), before, after)
				m.Sh(m.Claude.Sub("deploy"), script)
				m.Codex.Await("deploy/SKILL.md", after)
				m.Sync()
				stop()

				m.Claude.WantTree(rig.Tree{"deploy/SKILL.md": {Data: after}})
				m.Codex.WantTree(rig.Tree{"deploy/SKILL.md": {Data: after}})
				wantVersions(t, m, "deploy", 2)
				wantCalm(t, m)
			})
		})
	}
}

// keepReading reads a file over and over until stop is called, and fails the
// test if it is ever missing or not one of the allowed texts.
func keepReading(t *testing.T, path string, allowed ...string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var reader sync.WaitGroup
	reader.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if data, err := os.ReadFile(path); err != nil || !slices.Contains(allowed, string(data)) {
				t.Errorf("a reader of %s got %q, error %v", path, data, err)
				return
			}
		}
	})
	t.Cleanup(reader.Wait)
	return func() {
		cancel()
		reader.Wait()
	}
}

func TestSavingTheSameTextMakesNoVersion(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		text := seed(m, "deploy")
		m.Claude.Write("deploy/SKILL.md", text)
		m.Codex.Write("deploy/SKILL.md", strings.ReplaceAll(text, "\n", "\r\n"))
		m.Sync()
		wantVersions(t, m, "deploy", 1)
		wantCalm(t, m)
	})
}

func TestASaveReachesATeammateByItself(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		bob.Codex.Await("deploy/SKILL.md", ann.Claude.Add("deploy"))
		ann.Claude.Await("deploy/SKILL.md", bob.Codex.Edit("deploy", 3, "Bob's step."))

		log := ann.Log("deploy")
		wantEqual(t, "the number of versions", len(log), 2)
		wantText(t, log[0].Author, "bob")
		wantText(t, log[1].Author, "ann")
	})
}

func TestAStaleEditorKeepsATeammatesChange(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		buffer := share(ann, bob, "deploy")
		theirs := bob.Claude.Edit("deploy", 2, "Bob's step.")
		ann.Claude.Await("deploy/SKILL.md", theirs)

		ann.Claude.Write("deploy/SKILL.md", rig.WithStep(buffer, 9, "Ann's step."))
		relay(ann, bob)

		both := rig.WithStep(theirs, 9, "Ann's step.")
		ann.Claude.Want("deploy/SKILL.md", both)
		bob.Claude.Want("deploy/SKILL.md", both)
		wantVersions(t, bob, "deploy", 3)
		wantCalm(t, ann)
	})
}

func TestAStaleEditorCannotSilentlyUndoAnUpdate(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		buffer := seed(m, "deploy")
		update := m.Codex.Edit("deploy", 2, "A newer step.")
		m.Claude.Await("deploy/SKILL.md", update)

		m.Claude.Write("deploy/SKILL.md", buffer)
		m.Sync()
		wantConflicts(t, m, "deploy")
		m.Claude.Want("deploy/SKILL.md", buffer)
		m.Codex.Want("deploy/SKILL.md", update)
	})
}
