//go:build wine && linux

package windows

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"skillclaw/test/rig"
)

// A pair is a Windows daemon and a Linux daemon in one group.
type pair struct {
	t     *testing.T
	win   *pc
	ann   *rig.Machine
	store rig.Dir
}

func newPair(t *testing.T, hermes bool) pair {
	t.Parallel()
	p := pair{t: t, store: rig.TempDir(t), ann: rig.NewMachine(t, "ann", "claude"), win: newPC(t)}
	if hermes {
		p.ann.Hermes.Mkdir(".")
		p.win.Hermes.Mkdir(".")
	}
	p.ann.Join(p.store, "team")
	p.ann.Mount(rig.Plain)
	p.win.Join(p.store, "team")
	p.win.MustRun("mount", "--daemon")
	return p
}

// share adds a skill on Linux, with any further files, and waits until Windows has it.
func (p pair) share(name string, files ...string) string {
	p.t.Helper()
	for _, file := range files {
		mode := os.FileMode(0o644)
		if strings.HasSuffix(file, ".sh") {
			mode = 0o755
		}
		p.ann.Claude.WriteMode(name+"/"+file, name+" "+file+"\n", mode)
	}
	text := p.ann.Claude.Add(name)
	p.win.Claude.Await(name+"/SKILL.md", text)
	return text
}

// wantVersions requires that, once all is sent, a skill has so many versions and nobody has a conflict.
func (p pair) wantVersions(name string, want int) {
	p.t.Helper()
	p.win.Sync()
	p.ann.Sync()
	if log := p.ann.Log(name); len(log) != want {
		p.t.Fatalf("%s has %d versions, want %d: %+v", name, len(log), want, log)
	}
	if conflicts := slices.Concat(p.win.Status().Conflicts, p.ann.Status().Conflicts); len(conflicts) > 0 {
		p.t.Fatalf("conflicts: %+v", conflicts)
	}
}

func (p pair) awaitProblem(words string) {
	p.t.Helper()
	rig.Eventually(p.t, func() error {
		if problems := fmt.Sprint(p.win.Status().Problems); !strings.Contains(problems, words) {
			return fmt.Errorf("no problem says %q: %s", words, problems)
		}
		return nil
	})
}

// awaitName waits until a folder lists a name in that very spelling, and not its old one.
func awaitName(t *testing.T, dir rig.Dir, name, old string) {
	t.Helper()
	rig.Eventually(t, func() error {
		if names := dir.Names(); !slices.Contains(names, name) || slices.Contains(names, old) {
			return fmt.Errorf("%s has %v, want %s for %s", dir.Path, names, name, old)
		}
		return nil
	})
}

func TestSkillsTravelBothWays(t *testing.T) {
	p := newPair(t, true)
	win, ann := p.win, p.ann
	if status := win.Status(); !status.Running || len(status.Folders) != 2 || status.Folders[0].Path != win.path(win.Hermes.Path) || status.Folders[0].Mode != rig.Plain {
		t.Fatalf("want Hermes's folder and Claude Code's, in plain mode: %+v", status)
	}
	p.share("review")
	ann.Claude.Await("review/SKILL.md", win.Claude.Edit("review", 2, "From Windows."))
	text := ann.Claude.Edit("review", 9, "From Linux.")
	win.Claude.Await("review/SKILL.md", text)
	win.Hermes.Await("review/SKILL.md", text)

	win.Claude.Write("notes/Thumbs.db", "litter")
	win.Claude.Write("notes/SKILL.md", "\ufeff"+strings.ReplaceAll(rig.Skill("notes"), "\n", "\r\n"))
	ann.Claude.Sub("notes").AwaitTree(rig.Tree{"SKILL.md": {Data: rig.Skill("notes")}})

	long := strings.Repeat(strings.Repeat("d", 60)+"/", 6) + "deep.md"
	p.share("long", long)
	win.Claude.Write("long/"+long, "edited")
	ann.Claude.Await("long/"+long, "edited")

	win.MustRun("stop")
	text = win.Claude.Edit("review", 5, "While stopped.")
	win.MustRun("mount", "--daemon")
	ann.Claude.Await("review/SKILL.md", text)
	ann.MustRun("skills", "remove", "long")
	win.Claude.AwaitNo("long")
	p.wantVersions("review", 4)
	if problems := win.Status().Problems; len(problems) > 0 {
		t.Fatalf("problems: %+v", problems)
	}
}

func TestTheHomeIsPrivateAndACrashLeavesItUsable(t *testing.T) {
	t.Parallel()
	win := newPC(t)
	win.MustRun("mount", "--daemon")
	const everyone = ";WD)"
	if before, home := win.do("access", win.Claude.Path), win.do("access", win.State.Path); !strings.Contains(before, everyone) || strings.Contains(home, everyone) {
		t.Errorf("the home's access list is %s, and another folder's %s", home, before)
	}
	pipe := win.State.Read("daemon.pipe")
	rig.Check(t, win.Exec("taskkill", "/f", "/pid", fmt.Sprint(win.Status().PID)).Err)
	if win.Status().Running {
		t.Fatal("the daemon still answers")
	}
	win.MustRun("mount", "--daemon")
	if !win.Status().Running || win.State.Read("daemon.pipe") == pipe {
		t.Fatal("want a new daemon on a new pipe")
	}
	win.host.Setenv("SKILLCLAW_HOME", `C:\second`)
	if result := win.Run("mount", "--daemon"); result.Err == nil || !strings.Contains(result.Stderr, "already served") {
		t.Fatalf("a second home took the folder: %s", result)
	}
}

func TestAnAgentsSettingsKeepTheirAccessList(t *testing.T) {
	t.Parallel()
	win := newPC(t)
	const settings = ".claude/settings.json"
	win.Profile.WriteMode(settings, `{"env": {"ANTHROPIC_API_KEY": "made-up"}}`, 0o600) // Wine makes a list of the mode
	before := win.do("access", win.Profile.Join(settings))
	win.MustRun("config", "claw_type", "claude")
	win.MustRun("start", "--daemon", "--port", "0")
	if text := win.Profile.Read(settings); !strings.Contains(text, "ANTHROPIC_BASE_URL") {
		t.Fatalf("the settings were not rewritten: %s", text)
	}
	if after := win.do("access", win.Profile.Join(settings)); after != before {
		t.Fatalf("the access list was %s, and is %s", before, after)
	}
}

func TestOpenFilesAreWaitedFor(t *testing.T) {
	p := newPair(t, false)
	win, ann := p.win, p.ann
	for _, how := range []string{"scan", "view", "append"} {
		before := p.share(how, "notes.md")
		release := win.hold(how, win.Claude.Join(how+"/SKILL.md"))
		ann.Claude.Write(how+"/notes.md", "new notes")
		after := ann.Claude.Edit(how, 2, "Updated.")
		ann.Sync()
		win.Sync()
		win.Claude.Want(how+"/SKILL.md", before)
		win.Claude.Want(how+"/notes.md", how+" notes.md\n")
		last, versions := "", len(ann.Log(how))
		if how == "append" {
			last, versions = "13. Late.\n", versions+1
		}
		release(last)
		win.Claude.Await(how+"/SKILL.md", after+last)
		ann.Claude.Await(how+"/SKILL.md", after+last)
		p.wantVersions(how, versions)
	}

	// The daemon's own files, and the store's.
	win.do("delete", win.Claude.Join("scan"))
	win.Sync()
	release := win.hold("view", win.State.Join("hidden.json"))
	restored := make(chan rig.Result)
	go func() { restored <- win.Run("skills", "restore", "scan") }()
	time.Sleep(time.Second)
	release("")
	rig.Check(t, (<-restored).Err)
	win.Claude.Await("scan/notes.md", "new notes")

	release = win.hold("scan", p.store.Join("team/manifest.jsonl"))
	text := win.Claude.Edit("view", 7, "While the store is scanned.")
	ann.Claude.Await("view/SKILL.md", text)
	release("")
	win.Sync()
}

func TestARenameWaitsForAShellInTheSkill(t *testing.T) {
	p := newPair(t, false)
	text := p.share("old", "a.md")
	p.win.Claude.Write("old/.env", "KEY=mine")
	release := p.win.hold("view", p.win.Claude.Join("old"))
	p.ann.Claude.Rename("old", "new")
	p.ann.Sync()
	p.win.Sync()
	p.win.Claude.Want("old/SKILL.md", text)
	release("")
	p.win.Claude.Await("new/.env", "KEY=mine")
	p.wantVersions("new", 2)
}

func TestACorruptCacheIsMovedAsideAndRebuilt(t *testing.T) {
	p := newPair(t, false)
	p.share("review")
	p.win.MustRun("stop")
	database := []byte(p.win.State.Read("cache.db"))
	clear(database[2*4096:])
	p.win.State.Write("cache.db", string(database))
	p.win.MustRun("mount", "--daemon")
	p.ann.Claude.Await("review/SKILL.md", p.win.Claude.Edit("review", 1, "Afterwards."))
	p.wantVersions("review", 2)
}

func TestExecuteBitsSurviveWindows(t *testing.T) {
	p := newPair(t, false)
	win, ann := p.win, p.ann
	text := p.share("tool", "run.sh", "a.md", "b.md", "c.md")
	want := ann.Claude.Sub("tool").Snapshot()
	save := func(file, data string) {
		t.Helper()
		want[file] = rig.File{Exec: true, Data: data}
		ann.Claude.Sub("tool").AwaitTree(want)
	}
	win.Claude.Write("tool/run.sh", "in place")
	save("run.sh", "in place")

	// By rename, and so slowly that a scan sees the file gone.
	win.do("rename", win.Claude.Join("tool/run.sh"), win.Claude.Join("tool/run.sh~"))
	time.Sleep(time.Second)
	win.Sync()
	win.Claude.Write("tool/run.tmp", "by rename")
	win.do("rename", win.Claude.Join("tool/run.tmp"), win.Claude.Join("tool/run.sh"))
	save("run.sh", "by rename")

	win.do("rename", win.Claude.Join("tool/run.sh"), win.Claude.Join("tool/go.sh"))
	delete(want, "run.sh")
	save("go.sh", "by rename")

	win.do("rename", win.Claude.Join("tool"), win.Claude.Join("kit"))
	ann.Claude.Await("kit/SKILL.md", text)
	ann.Claude.Sub("kit").AwaitTree(want)

	versions := len(ann.Log("kit"))
	win.MustRun("stop")
	win.State.Remove("cache.db")
	win.MustRun("mount", "--daemon")
	p.wantVersions("kit", versions)
	ann.Claude.Sub("kit").WantTree(want)
}

func TestLetterCase(t *testing.T) {
	p := newPair(t, true)
	win, ann := p.win, p.ann
	p.share("files", "notes.md", "docs/a.md")
	win.Claude.Rename("files/notes.md", "files/Notes.md")
	awaitName(t, ann.Claude.Sub("files"), "Notes.md", "notes.md")
	ann.Claude.Rename("files/Notes.md", "files/NOTES.md")
	awaitName(t, win.Claude.Sub("files"), "NOTES.md", "Notes.md")
	win.Claude.Write("files/docs/Thumbs.db", "litter")
	ann.Claude.Rename("files/docs", "files/Docs")
	awaitName(t, win.Claude.Sub("files"), "Docs", "docs")
	p.wantVersions("files", 4)

	text := p.share("deploy", "a.md")
	win.Claude.Rename("deploy", "Deploy")
	ann.Claude.Await("Deploy/SKILL.md", text)
	ann.Claude.AwaitNo("deploy/SKILL.md")
	awaitName(t, win.Hermes, "Deploy", "deploy")
	ann.Claude.Rename("Deploy", "DEPLOY")
	awaitName(t, win.Claude, "DEPLOY", "Deploy")
	p.wantVersions("DEPLOY", 3)
	win.Claude.Sub("DEPLOY").WantTree(rig.Tree{"SKILL.md": {Data: text}, "a.md": {Data: "deploy a.md\n"}})

	// These arrive in one batch.
	win.MustRun("stop")
	upper := ann.Claude.Add("Twin")
	ann.Claude.Add("twin")
	ann.Claude.Write("twin/extra.md", "of the other")
	one, two := ann.Hermes.Add("Tools/one"), ann.Hermes.Add("tools/two")
	ann.Sync()
	win.MustRun("mount", "--daemon")
	p.awaitProblem("ignores letter case")
	win.Hermes.Await("Tools/one/SKILL.md", one)
	win.Hermes.Await("Tools/two/SKILL.md", two)
	for _, name := range []string{"Twin", "twin", "one", "two"} {
		p.wantVersions(name, 1)
	}
	win.Claude.Sub("Twin").WantTree(rig.Tree{"SKILL.md": {Data: upper}})
	if skills := ann.List(); len(skills) != 6 {
		t.Fatalf("want six skills: %v", skills)
	}
}

func TestAReservedNameStaysWhereItIsAndIsExplained(t *testing.T) {
	p := newPair(t, false)
	before := p.share("build")
	p.win.Claude.Write("build/nul", "as Git Bash leaves it")
	after := p.win.Claude.Edit("build", 1, "Edited.")
	p.win.Sync()
	p.awaitProblem("reserved for a device")
	p.ann.Claude.Want("build/SKILL.md", before)
	p.win.Claude.Remove("build/nul")
	p.ann.Claude.Await("build/SKILL.md", after)
}

func TestTheWatchHoldsNoSkillOpen(t *testing.T) {
	p := newPair(t, false)
	handles := func() int {
		t.Helper()
		var n int
		_, err := fmt.Sscan(p.win.Exec(program("user"), "handles", fmt.Sprint(p.win.Status().PID)).Stdout, &n)
		rig.Check(t, err)
		return n
	}
	p.share("first", "docs/a.md")
	before := handles()
	const skills = 100
	for i := range skills {
		p.ann.Claude.Add(fmt.Sprint("skill-", i))
	}
	p.ann.Sync()
	p.win.Sync()
	p.win.Claude.Want("skill-99/SKILL.md", rig.Skill("skill-99"))
	if after := handles(); before == 0 || after > before+5 {
		t.Errorf("%d skills took the daemon from %d open files to %d", skills, before, after)
	}
	p.win.do("rename", p.win.Claude.Join("first"), p.win.Claude.Join("second"))
	p.ann.Claude.Await("second/docs/a.md", "first docs/a.md\n")
	p.win.do("delete", p.win.Claude.Join("second"))
	p.win.Claude.WantNo("second")
}
