//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"skillclaw/test/rig"
)

func wantOutcomes(t *testing.T, got []linted, want ...string) {
	t.Helper()
	var outcomes []string
	for _, l := range got {
		outcomes = append(outcomes, l.Path+" "+l.Outcome)
	}
	wantNames(t, "the outcomes", outcomes, want...)
}

func TestImportTakesWhatAFolderWould(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "hermes")
		m.Mount(mode)
		m.Home.Write(".ssh/key", "the private key")
		checkout := m.Home.Sub("checkout").Add("linked")
		dir := m.Home.Mkdir("starter")
		dir.Write("skills/mlops/lora/skill.md", "\ufeff"+strings.ReplaceAll(rig.Skill("lora"), "\n", "\r\n"))
		pdf := dir.Sub("plugins/office/skills/pdf")
		pdf.Write("SKILL.md", rig.Skill("pdf"))
		pdf.WriteMode("scripts/run.sh", "#!/bin/sh\n", 0o755)
		pdf.Add("assets/template")
		want := pdf.Snapshot()
		pdf.Write(".env", "KEY=1")
		pdf.Write(".skillclaw-1-1", "")
		pdf.Link("key", m.Home.Join(".ssh/key"))
		pdf.Link("loop", "loop")
		rig.Check(t, syscall.Mkfifo(pdf.Join("pipe"), 0o600))
		rig.Check(t, syscall.Mkfifo(dir.Join("pipe"), 0o600))
		dir.Link("to-pipe", "pipe")
		dir.Link("linked", "../checkout/linked")
		dir.Link("again", ".")
		dir.Add("node_modules/dependency")
		before := dir.Snapshot()

		wantText(t, m.MustRun("skills", "import", "starter", "--dry-run"), "Would import 3 skills")
		wantLibrary(t, m)
		wantText(t, m.MustRun("skills", "import", "starter"), "Imported 3 skills", "pdf/key:1: warn")
		wantLibrary(t, m, "linked", "lora", "pdf")
		m.Claude.Sub("pdf").WantTree(want)
		m.Hermes.Sub("pdf").WantTree(want)
		m.Claude.Want("linked/SKILL.md", checkout)
		m.Hermes.Want("mlops/lora/SKILL.md", rig.Skill("lora"))
		wantEqual(t, "the reason", m.Log("pdf")[0].Reason, "imported from "+pdf.Path)
		dir.WantTree(before)

		edited := m.Claude.Edit("pdf", 2, "My own way.")
		m.Claude.Rename("linked", "renamed")
		m.Sync()
		wantText(t, m.MustRun("skills", "import", "starter"), "Imported 0 skills; 3 already")
		m.Claude.Want("pdf/SKILL.md", edited)
		wantVersions(t, m, "lora", 1)
		wantCalm(t, m)
	})
}

func TestImportSkipsSomeAndTakesTheRest(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	mine := rig.SkillAbout("deploy", "my servers")
	m.Claude.Write("deploy/SKILL.md", mine)
	dir := m.Home.Mkdir("starter")
	for _, name := range []string{"good", "deploy", "risky", "huge", ".agents/skills/good"} {
		dir.Add(name)
	}
	dir.Write("docs/zh/good/SKILL.md", rig.SkillAbout("good", "a translation"))
	dir.Edit("risky", 1, pipedScript)
	dir.Write("huge/data", "")
	rig.Check(t, os.Truncate(dir.Join("huge/data"), 1<<40))

	wantOutcomes(t, lintedBy(t, m, "skills", "import", "starter"),
		"good imported", "deploy taken", "risky blocked", "huge blocked", ".agents/skills/good repeated", "docs/zh/good taken")
	wantText(t, m.Fail("skills", "import", "starter"), "risky/SKILL.md:", "download-and-run", "at most 100 MB")
	m.Claude.Want("deploy/SKILL.md", mine)
	wantCatalog(t, m.Claude, "deploy", "good")

	wantText(t, m.Fail("skills", "import", "starter", "none"), `no skill named "none"`)
	wantText(t, m.Fail("skills", "import", "starter", "--accept"), "needs the names")
	m.MustRun("skills", "import", "starter", "risky", "--accept", "--dry-run")
	m.Fail("skills", "import", "starter", "risky")
	m.MustRun("skills", "import", "starter", "risky", "--accept")
	m.MustRun("skills", "lint", "risky")

	m.MustRun("skills", "remove", "good")
	dir.Edit("good", 1, "A newer way.")
	m.MustRun("skills", "import", "starter", "--path", "good")
	m.Claude.Want("good/SKILL.md", dir.Read("good/SKILL.md"))
}

func TestImportedSkillsArePersonalUntilPushed(t *testing.T) {
	t.Parallel()
	m, store := rig.NewMachine(t, "ann", "claude"), rig.TempDir(t)
	m.Join(store, "team")
	m.Mount(rig.Plain)
	const many = 210 // more than a batch
	for i := range many {
		m.Home.Add(fmt.Sprint("starter/skill-", i))
	}
	m.MustRun("skills", "import", "starter")
	m.Sync()
	wantEqual(t, "the number of skills", len(m.List()), many)
	wantEqual(t, "the group's skills", strings.TrimSpace(m.MustRun("skills", "list-remote", "--json")), "[]")
	m.MustRun("skills", "push", "skill-7")
	wantSpace(t, m, "skill-7", "group")
	wantSpace(t, m, "skill-8", "personal")
	wantText(t, m.MustRun("skills", "import", "starter"), "210 already")
}

func TestImportFromGit(t *testing.T) {
	t.Parallel()
	rig.NeedTools(t, "git")
	m := rig.NewMachine(t, "ann", "claude")
	temp, repo := m.Home.Mkdir("temp"), m.Home.Mkdir("repo")
	m.Setenv("TMPDIR", temp.Path)
	m.Home.Add("elsewhere/outside")
	first := repo.Add("skills/pdf")
	repo.WriteMode("skills/pdf/run.sh", "#!/bin/sh\n", 0o755)
	repo.Write(".gitattributes", "* filter=mark eol=crlf\n")
	repo.Link("skills/outside", m.Home.Join("elsewhere/outside"))
	const commit = "git add -A && git -c user.name=Ann -c user.email=ann@example.com commit -qm Save"
	m.Sh(repo, "git init -qb main && "+commit+" && git checkout -qb new/work")
	repo.Add("more/csv")
	repo.Add("more/tsv")
	m.Sh(repo, commit+" && git checkout -q main")
	url, head := "file://"+repo.Path, strings.TrimSpace(m.Sh(repo, "git rev-parse HEAD"))

	// Git turns these addresses into local ones, and may use no other transport.
	m.Setenv("GIT_ALLOW_PROTOCOL", "file")
	m.Home.WriteMode("hooks/post-checkout", "#!/bin/sh\ntouch ~/ran\n", 0o755)
	m.Home.Write(".gitconfig", fmt.Sprintf(`[url %q]
insteadOf = https://ann:hunter2@git.invalid/ann/repo
[core]
hooksPath = %s
[filter "mark"]
smudge = touch ~/ran
`, url, m.Home.Join("hooks")))

	wantOutcomes(t, lintedBy(t, m, "skills", "import", url), "skills/pdf imported")
	m.Claude.Sub("pdf").WantTree(rig.Tree{"SKILL.md": {Data: first}, "run.sh": {Data: "#!/bin/sh\n", Exec: true}})
	wantEqual(t, "the reason", m.Log("pdf")[0].Reason, fmt.Sprintf("imported from %s (skills/pdf at %.12s)", url, head))
	wantOutcomes(t, lintedBy(t, m, "skills", "import", url, "--ref", head), "skills/pdf present")
	wantOutcomes(t, lintedBy(t, m, "skills", "import", url, "tsv", "--ref", "new/work"), "more/tsv imported")

	single := m.Home.Mkdir("my-repo")
	single.Write("SKILL.md", rig.Skill("whole"))
	m.Sh(single, "git init -q && "+commit)
	m.MustRun("skills", "import", "file://"+single.Path, "whole")
	m.Claude.Sub("whole").WantTree(rig.Tree{"SKILL.md": {Data: rig.Skill("whole")}})

	const private = "https://ann:hunter2@git.invalid/ann/repo"
	wantOutcomes(t, lintedBy(t, m, "skills", "import", private+"/tree/new/work/more"), "more/csv imported", "more/tsv present")
	wantText(t, m.Log("csv")[0].Reason, "imported from https://git.invalid/ann/repo (more/csv at ")
	wantNoText(t, m.Fail("skills", "import", private+"-missing"), "hunter2")
	wantNoTrace(t, m.State, "hunter2")

	wantText(t, m.Fail("skills", "import", url, "--ref", "none"), "can't clone")
	wantText(t, m.Fail("skills", "import", url, "--ref=--all"), "not the name of a branch")
	wantText(t, m.Fail("skills", "import", url, "--path", "../.."), "leads out")
	wantText(t, m.Fail("skills", "import", "ext::true"), "neither a folder nor a git URL")
	m.Home.WantNo("ran")
	wantNames(t, "what is left of the clones", temp.Names())
}
