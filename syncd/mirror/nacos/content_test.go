package nacos_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/syncd/mirror/nacos"
	fake "skillclaw/test/fake/nacos"
)

const binary = "PK\x03\x04\x00\xff\xfe"

func TestWhatNacosWouldChangeArrivesAsItWasWritten(t *testing.T) {
	pdf := steps("pdf")
	for name, authored := range map[string]files{
		"plain":                  pdf,
		"own version":            withHeader(pdf, "name: pdf\nversion: 1.2.0\ndescription: d"),
		"version Nacos refuses":  withHeader(pdf, "version: \"1.0\" # first\nname: pdf\ndescription: d"),
		"another name":           withHeader(pdf, "name: \"PDF Tools\"\ndescription: d"),
		"no name":                withHeader(pdf, "description: d"),
		"nested keys":            withHeader(pdf, "name: pdf\ndescription: d\nmetadata:\n  version: 2\n  author:\n    name: Ann\n  tags: []"),
		"description below":      withHeader(pdf, "name: pdf\ndescription:\n  on the next line"),
		"blank lines":            withHeader(pdf, "\nname: pdf\ndescription: |\n  d\n\n"),
		"pulled by other client": withHeader(pdf, "name: pdf\ndescription: d\nversion: 0.0.7\n#skillclaw: version: 1\n#skillclaw uploaded 0.0.7 ab"),
		"lossy files": {
			"SKILL.md": pdf["SKILL.md"], "a.xlsx": binary, "b.png": binary, "c.txt": "caf\xe9", "d.skillclaw.bin": "x",
			"sub/SKILL.md": "nested", "OLD_SKILL.md": "old", "run.sh": "#!/bin/sh\r\n", "empty": "", "e.dat": "\x00\ufffd",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tm := newTeam(t, fake.Options{})
			ann, bob := tm.join(nacos.Options{}), tm.join(nacos.Options{})
			ann.save("pdf", authored)
			tm.settle()
			bob.want("pdf", authored)
			if h, err := skill.ParseHeader([]byte(tm.Skill("pdf").Latest()["SKILL.md"])); err != nil || h.Name != "pdf" {
				t.Errorf("other clients read %+v, %v", h, err)
			}

			bob.edit(1, "Bob")
			tm.settle()
			tm.Push("pdf", edited(tm.Skill("pdf").Latest(), 2, "Python"))
			tm.settle()
			for _, m := range tm.members {
				m.want("pdf", edited(edited(authored, 1, "Bob"), 2, "Python"))
				m.wantProblems()
			}
			if got := tm.Skill("pdf").Versions; len(got) != 3 || ann.log.changes != 3 {
				t.Errorf("three versions became %q in Nacos and %d in the log", got, ann.log.changes)
			}
		})
	}
}

func TestAnUnprotectedUploadTakesNothingFromTheLog(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	authored := withHeader(steps("pdf"), "name: \"pdf\"\ndescription: d\nmetadata:\n  version: 2.0.0\n  author: Ann")
	authored["a.xlsx"], authored["sub/SKILL.md"] = binary, "nested"
	ann.save("pdf", authored)
	tm.settle()

	tm.Push("pdf", edited(authored, 1, "Python"))
	tm.settle()
	late := tm.join(nacos.Options{})
	tm.settle()
	for _, m := range []*member{ann, late} {
		m.want("pdf", edited(authored, 1, "Python"))
		m.wantProblems()
	}
}

func TestTheServersVersionLineIsNeverAnEdit(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	for range 3 {
		tm.Push("pdf", with(steps("pdf"), ".env", "cleaned away"))
		tm.settle()
	}
	ann.want("pdf", steps("pdf"))
	if ann.log.changes != 1 || tm.Writes() != 0 {
		t.Errorf("%d changes and %d writes", ann.log.changes, tm.Writes())
	}
}

func TestADamagedFileIsLeftOutAndNamed(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	tm.Push("pdf", with(steps("pdf"), "a.xlsx", binary))
	tm.settle()
	ann.want("pdf", steps("pdf"))
	ann.wantProblems("damaged a.xlsx")

	ann.save("pdf", with(steps("pdf"), "a.xlsx", binary))
	ann.sync()
	ann.wantProblems()
}

func TestASkillThatNacosCannotHoldIsAProblemAndTheRestSync(t *testing.T) {
	tm := newTeam(t, fake.Options{Loses: "lost.txt"})
	ann := tm.join(nacos.Options{})
	many := steps("many")
	for i := range 500 {
		many[fmt.Sprint(i)] = ""
	}
	noise := make([]byte, 11<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	ann.save("Upper", steps("Upper"))
	ann.save("a b", steps("a b"))
	ann.save("dots", with(steps("dots"), "a..b", "x"))
	ann.save("fine", steps("fine"))
	ann.save("heavy", with(steps("heavy"), "a.png", string(noise)))
	ann.save("lossy", with(steps("lossy"), "lost.txt", "x"))
	ann.save("many", many)
	tm.settle()
	ann.wantProblems("lower-case", "rename", "a..b", "10 MB", "lossy: this Nacos does not keep lost.txt", "501 files")
	tm.WantVersions("fine", "0.0.1 online")
	tm.WantVersions("lossy")

	ann.save("lossy", steps("lossy"))
	tm.settle()
	tm.WantVersions("lossy", "0.0.1 online")
}

func TestABadDownloadIsAProblemAndTheRestSync(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	for _, name := range []string{"bomb", "device", "escape", "fine", "yaml"} {
		tm.Push(name, steps(name))
	}
	tm.Tamper("bomb", "zeros", strings.Repeat("\x00", skill.MaxSize+1))
	tm.Tamper("device", "CON", "x")
	tm.Tamper("escape", "../../.bashrc", "x")
	tm.Tamper("yaml", "SKILL.md", "---\ndescription: [\n---\nBody\n")
	tm.settle()
	ann.wantProblems("100 MB", "reserved for a device", "leaves its folder", "not valid YAML")
	if len(ann.log.heads) != 1 || ann.has("fine") == nil {
		t.Errorf("the log has %v", ann.log.heads)
	}

	tm.Push("escape", steps("escape"))
	tm.settle()
	ann.want("escape", steps("escape"))
	ann.wantProblems("bomb", "device", "yaml")
}

func TestNumbers(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	for i, version := range []string{"v9", "v9", "1.9.9", "1.0.0", "two", "'2.0.0'"} {
		ann.save("pdf", edited(withHeader(steps("pdf"), "name: pdf\ndescription: d\nversion: "+version), 1, fmt.Sprint(i)))
		ann.sync()
	}
	tm.WantVersions("pdf", "v9 online", "v10 online", "1.9.9 online", "1.9.10 online", "1.9.11 online", "2.0.0 online")
}
