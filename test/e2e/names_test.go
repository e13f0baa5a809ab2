//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

// One name, as most systems spell it and as macOS does.
const composed, decomposed = "caf\u00e9", "cafe\u0301"

func TestFinderLitterAndDecomposedNamesAreNoEdits(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store, ann, mac := rig.TempDir(t), rig.NewMachine(t, "ann", "claude"), rig.NewMachine(t, "mac", "claude")
		for _, m := range []*rig.Machine{ann, mac} {
			m.Join(store, "team")
			m.Mount(mode)
		}
		menu := composed + "/" + composed + "s/" + composed + ".md"
		onMac := strings.ReplaceAll(menu, composed, decomposed)
		ann.Claude.Write(menu, "tea")
		mac.Claude.Await(composed+"/SKILL.md", ann.Claude.Add(composed))
		mac.Sync()

		mac.Sh(mac.Claude, fmt.Sprintf("cd %[1]s/%[1]ss; mv %[1]s.md %[2]s.md; cd ..; mv %[1]ss %[2]ss; cd ..; mv %[1]s %[2]s", composed, decomposed))
		for _, litter := range []string{".DS_Store", "._SKILL.md", "Icon\r", ".localized", "__MACOSX/x", "SKILL.md.sb-1a2b3c4d-Xy12Zq"} {
			mac.Claude.Write(decomposed+"/"+litter, "litter")
		}
		mac.Sync()
		ann.Sync()
		if log, skills := ann.Log(composed), ann.List(); len(log) != 1 || len(skills) != 1 {
			t.Fatalf("want one skill with one version: %+v, %+v", skills, log)
		}

		// Updates go where the files are, and edits come back under the shared names.
		ann.Claude.Write(menu, "coffee")
		ann.Claude.Write(composed+"/"+composed+"s/new.md", "cake")
		mac.Claude.Await(onMac, "coffee")
		mac.Claude.Await(decomposed+"/"+decomposed+"s/new.md", "cake")
		mac.Claude.Write(onMac, "water")
		ann.Claude.Await(menu, "water")
		mac.Claude.Sub(decomposed).WantNo(composed + "s")
		if names := strings.Join(mac.Claude.Names(), " "); strings.Contains(names, composed) {
			t.Fatalf("the skill has a second folder: %+q", names)
		}
		if ignored := mac.Claude.Read(".gitignore"); !strings.Contains(ignored, "/"+decomposed+"\n") {
			t.Fatalf("git would see the group's skill: %+q", ignored)
		}

		ann.Claude.Await("th\u00e9/SKILL.md", mac.Claude.Add("the\u0301"))
		if status := mac.Status(); len(status.Problems)+len(status.Conflicts) > 0 {
			t.Fatalf("got %+v", status)
		}
	})
}
