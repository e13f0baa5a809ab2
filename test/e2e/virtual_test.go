//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

// fullFolders mounts a machine whose Codex and Hermes folders are too full to list any more of Claude Code's skills.
func fullFolders(t *testing.T) *rig.Machine {
	t.Helper()
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude", "codex", "hermes")
	m.Configure("mount.max_listed", "2")
	m.Claude.Add("first")
	m.Claude.Add("second")
	m.Mount(rig.FUSE)
	m.Sync()
	return m
}

// writeTool saves a skill with a script, and returns the text of its SKILL.md.
func writeTool(dir rig.Dir, name string) string {
	dir.WriteMode(name+"/scripts/run.sh", "#!/bin/sh\necho ran\n", 0o755)
	dir.Write(name+"/scripts/deep/空 file", "")
	dir.Write(name+"/scripts.md", "notes\n")
	return dir.Add(name)
}

// wantUnlisted requires that a listing of the folder does not show a name, whether or not it resolves.
func wantUnlisted(t *testing.T, dir rig.Dir, name string) {
	t.Helper()
	rig.Check(t, unlisted(dir, name))
}

func awaitUnlisted(t *testing.T, dir rig.Dir, name string) {
	t.Helper()
	rig.Eventually(t, func() error { return unlisted(dir, name) })
}

func unlisted(dir rig.Dir, name string) error {
	if slices.Contains(dir.Names(), name) {
		return fmt.Errorf("%s lists %s", dir.Path, name)
	}
	return nil
}

func TestAnUnlistedSkillWorksByPath(t *testing.T) {
	m := fullFolders(t)
	m.Codex.WantNo("tool") // the kernel must not remember this
	program, err := os.ReadFile("/bin/sh")
	rig.Check(t, err)
	m.Claude.WriteMode("tool/sh", string(program), 0o755)
	m.Claude.Write("tool/large.bin", noise(9<<20))
	for i := range 300 { // more than one request lists
		m.Claude.Write(fmt.Sprintf("tool/many/page-%d.md", i), "a page\n")
	}
	writeTool(m.Claude, "tool")
	m.Sync()

	want := m.Claude.Sub("tool").Snapshot()
	m.Codex.Sub("tool").WantTree(want)
	wantUnlisted(t, m.Codex, "tool")
	wantEqual(t, "the output", m.Sh(m.Codex, `tool/scripts/run.sh; cd tool/scripts; ../sh -c "echo mapped"; ls; pwd -P`),
		"ran\nmapped\ndeep\nrun.sh\n"+m.Codex.Join("tool/scripts")+"\n")
	wantEqual(t, "what find finds", m.Sh(m.Codex, "find tool | sort"), m.Sh(m.Claude, "find tool | sort"))
	m.Sh(m.Codex, "cp -r tool ~/copied; cp -a tool ~/kept; tar cf ~/tool.tar tool; tar xf ~/tool.tar -C ~")
	for _, copied := range []string{"copied", "kept", "tool"} {
		m.Home.Sub(copied).WantTree(want)
	}

	const stat = "stat -c '%i %y %s' tool tool/scripts tool/SKILL.md"
	wantEqual(t, "what stat says in another mount", m.Sh(m.Hermes, stat), m.Sh(m.Codex, stat))
}

func TestAnUnlistedSkillIsReadOnlyUntilPinned(t *testing.T) {
	m := fullFolders(t)
	writeTool(m.Claude, "tool")
	m.Sync()
	want := m.Claude.Sub("tool").Snapshot()
	in := m.Codex.Join
	for what, err := range map[string]error{
		"overwrite":   os.WriteFile(in("tool/SKILL.md"), []byte("x"), 0o644),
		"create":      os.WriteFile(in("tool/new.md"), []byte("x"), 0o644),
		"mkdir":       os.Mkdir(in("tool/new"), 0o755),
		"remove":      unix.Unlink(in("tool/SKILL.md")),
		"rmdir":       unix.Rmdir(in("tool")),
		"chmod":       os.Chmod(in("tool/SKILL.md"), 0o600),
		"rename":      unix.Rename(in("tool"), in("other")),
		"rename onto": unix.Rename(in("first"), in("tool")),
		"rename into": unix.Rename(in("first"), in("tool/first")),
		"a report":    os.WriteFile(in(".skillclaw/status"), []byte("x"), 0o644),
	} {
		if !errors.Is(err, unix.EROFS) {
			t.Errorf("%s: got %v, want EROFS", what, err)
		}
	}
	if m.Exec("sh", "-c", `echo more >> "$0"`, in("tool/SKILL.md")).Err == nil {
		t.Error("an append seemed to succeed")
	}
	m.Codex.Sub("tool").WantTree(want)

	m.Sh(m.Codex, "cd tool/scripts; skillclaw skills pin tool; echo more >> run.sh")
	m.Claude.Await("tool/scripts/run.sh", "#!/bin/sh\necho ran\nmore\n")
	wantCatalog(t, m.Codex, "first", "second", "tool")

	m.MustRun("skills", "unpin", "tool")
	awaitUnlisted(t, m.Codex, "tool")
	m.Codex.Sub("tool").AwaitTree(m.Claude.Sub("tool").Snapshot())
}

func TestAReaderOfAnUnlistedSkillSeesOneVersion(t *testing.T) {
	m := fullFolders(t)
	old := noise(2 << 20)
	m.Claude.Write("tool/data.bin", old)
	writeTool(m.Claude, "tool")
	m.Sync()
	m.Codex.Sub("tool").WantTree(m.Claude.Sub("tool").Snapshot())
	file, err := os.Open(m.Codex.Join("tool/data.bin"))
	rig.Check(t, err)
	defer file.Close()

	m.Claude.Write("tool/data.bin", "short")
	m.Claude.Write("tool/scripts/added.sh", "true\n")
	m.Sync()
	m.Codex.Sub("tool").WantTree(m.Claude.Sub("tool").Snapshot())
	data, err := io.ReadAll(file)
	rig.Check(t, err)
	wantEqual(t, "whether the open file is the old one", string(data) == old, true)

	m.MustRun("skills", "remove", "tool")
	m.Codex.AwaitNo("tool")
}

func TestAHiddenSkillDoesNotResolve(t *testing.T) {
	m := fullFolders(t)
	m.Codex.Remove("first")
	m.Sync()
	m.Codex.WantNo("first")
	m.Claude.Want("first/SKILL.md", rig.Skill("first"))
}

func TestASkillCanBeMadeInAVirtualCategory(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	ann := member(t, rig.FUSE, store, "ann", "hermes")
	bob := rig.NewMachine(t, "bob", "hermes")
	bob.Configure("mount.max_listed", "1")
	bob.Join(store, "team")
	bob.Mount(rig.FUSE)
	bob.Hermes.Await("first/SKILL.md", ann.Hermes.Add("first"))
	lora := ann.Hermes.Add("mlops/training/lora")
	bob.Hermes.Await("mlops/training/lora/SKILL.md", lora)
	wantUnlisted(t, bob.Hermes, "mlops")

	bob.Sh(bob.Hermes, "cd mlops/training; mkdir tune")
	ann.Hermes.Await("mlops/training/tune/SKILL.md", bob.Hermes.Add("mlops/training/tune"))
	wantNames(t, "the category", bob.Hermes.Sub("mlops/training").Names(), "tune")
	bob.Hermes.Want("mlops/training/lora/SKILL.md", lora)

	bob.Hermes.WantNo("mlops/training/later")
	bob.Hermes.Await("mlops/training/later/SKILL.md", ann.Hermes.Add("mlops/training/later"))
}

// renamed returns a machine on which the skill a has become b.
func renamed(t *testing.T) *rig.Machine {
	t.Helper()
	t.Parallel()
	m := solo(t, rig.FUSE)
	writeTool(m.Claude, "a")
	m.Sync()
	m.Claude.Rename("a", "b")
	m.Sync()
	m.Claude.Want("a/SKILL.md", rig.Skill("a"))
	wantUnlisted(t, m.Claude, "a")
	return m
}

func TestAnOldNameOutlastsBeingUsed(t *testing.T) {
	rig.NeedTools(t, "python3")
	m := renamed(t)
	m.Claude.Write("b/scripts/lib.py", "word = 'imported'\n")
	m.Claude.Write("b/scripts/main.py", "import lib\nprint(lib.word)\n")
	m.Sync()
	for _, dir := range []rig.Dir{m.Claude, m.Codex} {
		wantEqual(t, "the output", m.Sh(dir, "python3 a/scripts/main.py; chmod +x a/scripts/run.sh; a/scripts/run.sh"), "imported\nran\n")
		wantUnlisted(t, dir, "a")
	}
}

func TestAnOldNameGivesWayToANewSkill(t *testing.T) {
	rig.NeedTools(t, "rsync")
	t.Parallel()
	for name, script := range map[string]string{
		"overwrite":    "mkdir -p a/scripts; cat ~/new/SKILL.md > a/SKILL.md; cp ~/new/scripts/new.sh a/scripts",
		"append":       "mkdir -p a; cat ~/new/SKILL.md >> a/SKILL.md; cp -r ~/new/scripts a",
		"rename":       "mkdir -p a; cd a; cp ~/new/SKILL.md x.tmp; mv x.tmp SKILL.md; cp -r ~/new/scripts .",
		"cp":           "cp -a ~/new/. a",
		"rsync":        "rsync -a ~/new/ a/",
		"tar":          "tar c -C ~ --transform s/^new/a/ new | tar x",
		"remove first": "rm -r a; test ! -e a; cp -r ~/new a",
		"move aside":   "mv a a.bak; cp -r ~/new a",
		"move onto":    "cp -r ~/new .staged; mv -T .staged a",
		"move to":      "cp -r ~/new .staged; mv .staged a",
	} {
		t.Run(name, func(t *testing.T) {
			m := renamed(t)
			successor := m.Claude.Sub("b").Snapshot()
			m.Home.Write("new/SKILL.md", rig.SkillAbout("a", "something else")+"rsync goes by the size.\n")
			m.Home.WriteMode("new/scripts/new.sh", "true\n", 0o755)
			m.Sh(m.Claude, script)
			m.Claude.Sub("a").WantTree(m.Home.Sub("new").Snapshot())
			m.Codex.Sub("a").AwaitTree(m.Home.Sub("new").Snapshot())
			m.Codex.Sub("b").WantTree(successor)
			wantCatalog(t, m.Claude, "a", "b")
		})
	}
}

func TestGitCanCheckOutAnOldName(t *testing.T) {
	rig.NeedTools(t, "git")
	t.Parallel()
	m := solo(t, rig.FUSE)
	const commit = "git add -A; git -c user.name=ann -c user.email=ann@example.com commit -qm save"
	writeTool(m.Claude, "a")
	m.Sh(m.Claude, "git init -q; "+commit)
	m.Sync()
	want := m.Claude.Sub("a").Snapshot()
	m.Sh(m.Claude, "git mv a b; "+commit)
	m.Sync()
	m.Claude.Want("a/SKILL.md", rig.Skill("a"))

	m.Sh(m.Claude, "git checkout -q HEAD~ -- a")
	m.Claude.Sub("a").WantTree(want)
	wantCatalog(t, m.Claude, "a", "b")
}

func TestRemovingPartOfAnOldNameLeavesAnEmptyFolder(t *testing.T) {
	m := renamed(t)
	m.Sh(m.Claude, "rm a/SKILL.md; test ! -e a/SKILL.md")
	rig.Eventually(t, func() error { return m.Claude.Lacks("a/scripts.md") })
	m.Claude.Write("a/notes.md", "mine\n")
	m.Claude.Want("b/SKILL.md", rig.Skill("a"))
}

func TestHistoryAndStatusAreFiles(t *testing.T) {
	m := fullFolders(t)
	reports := m.Codex.Sub(".skillclaw")
	wantUnlisted(t, m.Codex, ".skillclaw")
	wantNames(t, "the reports", reports.Names(), "history", "index.md", "status")
	wantNames(t, "the history", reports.Sub("history").Names(), "first", "second")
	wantNoText(t, reports.Read("index.md"), "tool")
	status := reports.Read("status")
	reports.WantNo("history/tool")

	v1 := writeTool(m.Claude, "tool")
	m.Sync()
	wantNames(t, "the versions", reports.Sub("history/tool").Names(), "v1")
	v2 := m.Claude.Edit("tool", 1, "Look first.")
	m.Sync()
	wantNames(t, "the history", reports.Sub("history").Names(), "first", "second", "tool")
	wantNames(t, "the versions", reports.Sub("history/tool").Names(), "v1", "v2")
	reports.Want("history/tool/v1/SKILL.md", v1)
	reports.Want("history/tool/v2/SKILL.md", v2)
	wantEqual(t, "the output", m.Sh(reports, "history/tool/v1/scripts/run.sh"), "ran\n")
	reports.WantNo("history/tool/v3", "history/tool/v01", "other")
	wantText(t, reports.Read("index.md"), "tool")
	wantEqual(t, "whether the status has changed", reports.Read("status") != status, true)
}

func TestPurgedContentLeavesTheVirtualLayer(t *testing.T) {
	m := fullFolders(t)
	const leak = "the board meets in the cellar"
	m.Claude.Write("tool/SKILL.md", rig.WithStep(rig.Skill("tool"), 1, leak))
	m.Sync()
	var open []*os.File
	for _, dir := range []string{"tool", ".skillclaw/history/tool/v1"} {
		wantText(t, m.Codex.Read(path.Join(dir, "SKILL.md")), leak)
		file, err := os.Open(m.Codex.Join(path.Join(dir, "SKILL.md")))
		rig.Check(t, err)
		defer file.Close()
		open = append(open, file)
	}

	m.MustRun("skills", "purge", "tool")
	m.Codex.AwaitNo("tool")
	m.Codex.WantNo(".skillclaw/history/tool/v1")
	for _, file := range open {
		rig.Eventually(t, func() error {
			data := make([]byte, 4096)
			if n, _ := file.ReadAt(data, 0); strings.Contains(string(data[:n]), leak) {
				return fmt.Errorf("%s can still be read", file.Name())
			}
			return nil
		})
	}
}
