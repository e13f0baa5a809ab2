//go:build linux

package e2e

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"skillclaw/test/rig"
)

func TestFilesArriveAsTheyWere(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		sent, received := ann.Claude.Sub("部署 tools"), bob.Codex.Sub("部署 tools")
		sent.WriteMode("scripts/run.sh", "#!/bin/sh\necho ran\n", 0o755)
		sent.Write("scripts/later.sh", "#!/bin/sh\necho later\n")
		sent.Write("empty", "")
		sent.Write("assets/small.bin", noise(300))
		sent.Write("assets/large.bin", noise(1<<20))
		sent.Write("参考/说明.md", "你好\n")
		sent.Write("with space.txt", "Only SKILL.md is tidied.\r\nNo final newline")
		sent.Write("SKILL.md", rig.Skill("tools"))

		relay(ann, bob)
		received.WantTree(sent.Snapshot())
		wantEqual(t, "the script's output", bob.Sh(received, "scripts/run.sh"), "ran\n")

		// A change of mode alone is a version, and needs no command to travel.
		rig.Check(t, os.Chmod(sent.Join("scripts/later.sh"), 0o755))
		received.AwaitTree(sent.Snapshot())
		wantEqual(t, "the script's output", bob.Sh(received, "scripts/later.sh"), "later\n")

		rig.Check(t, os.Chmod(sent.Join("scripts/run.sh"), 0o644))
		received.AwaitTree(sent.Snapshot())
	})
}

func TestSkillFilesArriveCleanHoweverTheyWereSaved(t *testing.T) {
	same := func(text string) string { return text }
	cases := []struct {
		name, file string
		encode     func(string) string
	}{
		{"bom", "SKILL.md", func(text string) string { return "\uFEFF" + text }},
		{"crlf", "SKILL.md", func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }},
		{"little-endian", "SKILL.md", func(text string) string { return toUTF16(text, binary.LittleEndian) }},
		{"big-endian", "SKILL.md", func(text string) string { return toUTF16(text, binary.BigEndian) }},
		{"lower-case", "skill.md", same},
	}
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		clean := func(name string) string { return rig.Skill(name) + "Café 你好.\n" }
		for _, c := range cases {
			m.Claude.Write(c.name+"/"+c.file, c.encode(clean(c.name)))
		}
		authors := m.Claude.Snapshot()

		m.Sync()
		for _, c := range cases {
			m.Codex.Sub(c.name).WantTree(rig.Tree{"SKILL.md": {Data: clean(c.name)}})
		}
		m.Claude.WantTree(authors)
		wantCalm(t, m)
	})
}

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFrontMatterThatAgentsAcceptIsAccepted(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		m.Claude.Write("colon/SKILL.md", "---\nname: colon\ndescription: Use when: x\n---\nDo it.\n")
		m.Claude.Write("folder-name/SKILL.md", rig.Skill("another-name"))

		m.Sync()
		m.Codex.WantTree(m.Claude.Snapshot())
		wantLibrary(t, m, "colon", "folder-name")
		wantEqual(t, "the description", m.List()["colon"].Description, "Use when: x")
		wantCalm(t, m)
	})
}

func TestASkillFileInsideASkillIsJustAFile(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "hermes")
		m.Claude.Add("builder")
		m.Claude.Add("builder/assets/template")
		m.Hermes.Add("tools/maker")
		m.Hermes.Add("tools/maker/assets/pattern")

		m.Mount(mode)
		m.Sync()
		wantLibrary(t, m, "builder", "maker")
		m.Hermes.Sub("builder").WantTree(m.Claude.Sub("builder").Snapshot())
		m.Claude.Sub("maker").WantTree(m.Hermes.Sub("tools/maker").Snapshot())
	})
}

func TestLocalFilesAreNeitherSharedNorDisturbed(t *testing.T) {
	const marker = "only-on-this-machine"
	local := rig.Tree{}
	for _, name := range []string{
		".env", "node_modules/left-pad/index.js", "scripts/node_modules/a/index.js", ".venv/pyvenv.cfg",
		"scripts/__pycache__/run.pyc", ".git/HEAD", ".DS_Store", ".SKILL.md.swp", "SKILL.md~",
		"build/out.txt", "debug.log", // named by the skill's .gitignore
	} {
		local[name] = rig.File{Data: marker}
	}
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		ann.Claude.Write("deploy/.gitignore", "build/\n*.log\n")
		share(ann, bob, "deploy")
		for name, file := range local {
			bob.Claude.Write("deploy/"+name, file.Data)
		}
		bob.Sync()
		wantVersions(t, bob, "deploy", 1)

		update := ann.Claude.Edit("deploy", 3, "Ann's step.")
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", update)
		bob.Claude.Sub("deploy").WantFiles(local)

		ann.Claude.Await("deploy/SKILL.md", bob.Claude.Edit("deploy", 9, "Bob's step."))
		for _, dir := range []rig.Dir{store, ann.Claude, bob.Codex} {
			wantNoTrace(t, dir, marker)
		}

		// Not even retiring the skill takes what the library can't give back.
		ann.MustRun("skills", "remove", "deploy")
		relay(ann, bob)
		wantCatalog(t, bob.Claude)
		bob.Claude.Sub("deploy").WantFiles(local)
	})
}

func TestAFileNamedLikeTheDaemonsOwnIsNotSweptAway(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "deploy")
		m.Claude.Write("deploy/.skillclaw-notes", "Mine.\n")
		m.Claude.Write("deploy/.skillclaw-123-4", "Left by a crash.\n")
		m.Sync()
		m.Claude.WantNo("deploy/.skillclaw-123-4")
		m.Claude.Want("deploy/.skillclaw-notes", "Mine.\n")
	})
}
