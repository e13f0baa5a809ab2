//go:build linux

package e2e

import (
	"testing"

	"skillclaw/test/rig"
)

func TestGroupSkillsStayOutOfDotfiles(t *testing.T) {
	rig.NeedTools(t, "git")
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "claude")
		bob := rig.NewMachine(t, "bob", "claude", "codex")
		dotfiles := bob.Home.Sub(".claude")
		bob.Sh(dotfiles, "git init -q")
		dotfiles.Write(".git/info/exclude", "bobs-own-rule") // with no final newline
		dotfiles.Write("bobs-own-rule", "")
		bob.Claude.Add("mine")
		bob.Join(store, "team")
		bob.Mount(mode)

		share(ann, bob, "internal")
		share(ann, bob, "odd [name]")
		wantEqual(t, "what git would publish", bob.Sh(dotfiles, "git add -A; git ls-files"), "skills/mine/SKILL.md\n")

		// The same goes for a folder that is put under git afterwards.
		later := bob.Sh(bob.Home.Sub(".codex"), "git init -q; git add -A; git ls-files '*/SKILL.md'")
		wantEqual(t, "what git would publish", later, "skills/mine/SKILL.md\n")
	})
}
