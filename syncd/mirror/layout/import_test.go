package layout_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillclaw/syncd/mirror"
)

func TestAPythonStoreIsImportedAndLeftAsItIs(t *testing.T) {
	w := newWorld(t)
	w.check(os.CopyFS(w.dir, os.DirFS("testdata/python-store/default")))
	_, err := w.try()
	w.check(err)
	w.equal("writes", w.store.writes(), []string(nil))
	w.sync()

	var got []string
	for _, v := range w.log.imported {
		got = append(got, fmt.Sprintf("%s %d %s %q %s %t: %s", v.Skill, len(v.Files), v.Author, v.Category, v.Time.Format("15:04:05"), v.Sequel, v.Reason))
	}
	w.equal("imports", got, []string{
		`csv-cleanup 7 alice "" 18:09:31 false: pushed from the Python client`,
		`log-rotation 1 evolve_server "" 18:09:37 false: created by the evolve server`,
		`port-check 1 unknown "coding" 18:09:31 false: pushed from the Python client`,
		`port-check 1 evolve_server "coding" 18:09:57 true: revised by the evolve server`,
		`release-notes 1 unknown "communication" 18:09:31 false: pushed from the Python client`,
		`release-notes 1 unknown "communication" 18:09:31 true: pushed from the Python client`,
		`release-notes 1 evolve_server "communication" 18:09:37 true: revised by the evolve server`,
	})
	w.equal("the id", w.log.imported[0].ID, w.lines()["csv-cleanup"]["tree_sha256"])
}

func TestHistoryIsImportedBeyondTheRegistrysTwenty(t *testing.T) {
	w := newWorld(t)
	var versions []files
	for i := range 25 {
		versions = append(versions, doc(fmt.Sprint(i)))
		w.push("a", versions[i])
	}
	w.sync()
	w.wantHistory("a", versions...)
}

func TestAHistoryThatReturnsToAVersionEndsThere(t *testing.T) {
	w := newWorld(t)
	for _, body := range []string{"one", "two", "one"} {
		w.push("a", doc(body))
	}
	w.sync()
	w.wantHistory("a", doc("two"), doc("one"))
	w.wantPublished("a", 3, doc("one"))
}

func TestAStalePushHidesNoEdit(t *testing.T) {
	w := newWorld(t)
	w.log.edit("a", doc("one"))
	w.sync()
	w.push("a", doc("two"))
	w.push("a", doc("one"))
	w.sync()
	w.wantHistory("a", doc("one"), doc("two"))
	w.wantPublished("a", 4, doc("two"))
}

func TestVersionsOlderThanALoggedOneAreNotImported(t *testing.T) {
	w := newWorld(t)
	w.push("a", doc("one"))
	stale := w.read(registry)
	w.push("a", doc("two"))
	w.write(registry, stale)
	w.log.edit("a", doc("two"))
	w.sync()
	w.wantHistory("a", doc("two"))
	w.wantPublished("a", 2, doc("two"))
}

func TestPushesSurviveAnOverwrittenRegistry(t *testing.T) {
	w := newWorld(t)
	w.push("a", doc("one"))
	w.sync()
	stale := w.read(registry)
	w.push("a", doc("two"))
	w.push("a", doc("three"))
	w.write(registry, stale)
	w.sync()
	w.wantHistory("a", doc("one"), doc("two"), doc("three"))
	w.wantPublished("a", 3, doc("three"))
}

func TestSkillsThatOnlyTheRegistryHasAreImported(t *testing.T) {
	w := newWorld(t)
	w.push("lost", doc("lost"))
	w.push("deleted", doc("deleted"))
	w.check(os.RemoveAll(filepath.Join(w.dir, "skills/deleted")))
	w.write(manifest, "")
	w.sync()
	w.wantPublished("lost", 1, doc("lost"))
	w.wantHistory("deleted")

	w.store.take()
	_, err := w.try()
	w.check(err)
	w.equal("requests of an idle pass", len(w.store.take()), 4)
}

func TestWhatAnImportCleansAwayStaysInTheLayout(t *testing.T) {
	w := newWorld(t)
	raw := files{"SKILL.md": strings.ReplaceAll(doc("one")["SKILL.md"], "\n", "\r\n"), ".env": "A=1"}
	w.push("a", raw)
	w.sync()
	w.wantHistory("a", doc("one"))
	w.wantPublished("a", 1, raw)

	w.write(manifest, "")
	w.sync()
	w.wantPublished("a", 1, raw)
}

func TestBadEntriesAreRefusedAndTheRestSync(t *testing.T) {
	w := newWorld(t)
	w.push("good", doc("good"))
	w.push("mute", files{"SKILL.md": "---\nname: mute\n---\nText.\n"})
	huge, forged := bundle(doc("x")), bundle(doc("x"))
	huge["files"] = append(huge["files"].([]object), object{"path": "big", "sha256": sum(""), "size": 1 << 40})
	forged["tree_sha256"] = sum("other")
	cases := map[string]struct {
		line  object
		cause string
	}{
		"corrupt":    {bundle(doc("x")), "fails its hash"},
		"climber":    {bundle(doc("x").with("../../.bashrc", "")), "leaves its folder"},
		"device":     {bundle(doc("x").with("CON", "")), "reserved"},
		"twins":      {bundle(doc("x").with("a.md", "").with("A.md", "")), "letter case"},
		"headless":   {bundle(files{"a.md": ""}), "SKILL.md: missing"},
		"huge":       {huge, "100 MB"},
		"forged":     {forged, "tree_sha256"},
		"mistyped":   {object{"files": "none", "sha256": 7}, "hex digits"},
		"../outside": {bundle(doc("x")), "the name"},
	}
	for name, c := range cases {
		w.write(manifest, w.read(manifest)+encode(c.line, object{"name": name, "version": 1 << 62})+"\n")
	}
	w.write("skills/corrupt/SKILL.md", doc("y")["SKILL.md"])
	w.store.before = func(call string) error {
		if strings.Contains(call, "..") {
			t.Errorf("a key was made of a bad name: %s", call)
		}
		return nil
	}
	w.log.edit("ours", doc("ours"))

	problems := w.problems()
	for name, c := range cases {
		if !strings.Contains(problems[name], c.cause) {
			t.Errorf("the problem of %s is %q, want %q", name, problems[name], c.cause)
		}
	}
	w.equal("mute's problem", problems["mute"], "line 1: the front matter has no description")
	w.equal("skills in the log", len(w.log.heads), 2)
	w.equal("lines", len(w.lines()), len(cases)+3)
}

func TestABadEntryStaysUntilWeEditItsSkill(t *testing.T) {
	w := newWorld(t)
	bad := files{"SKILL.md": "No front matter.\n"}
	w.push("a", doc("one"))
	w.push("a", bad)
	w.equal("problems", len(w.problems()), 1)
	w.wantHistory("a", doc("one"))
	w.wantPublished("a", 2, bad)

	w.log.edit("a", doc("three"))
	w.sync()
	w.wantPublished("a", 3, doc("three"))
}

func TestOldAndUntidyFormsAreRead(t *testing.T) {
	w := newWorld(t)
	saved := strings.ReplaceAll(doc("old")["SKILL.md"], "\n", "\r\n")
	w.write("skills/old/SKILL.md", saved)
	w.write(manifest, "\ufeff"+strings.Join([]string{
		encode(object{"name": "old", "sha256": sum("superseded")}), "{broken", "", "[1]", "null",
		encode(object{"name": "old", "sha256": sum(saved), "category": "../up", "team": "core"}),
	}, "\r\n"))
	w.write(registry, "\ufeff"+`{"old": "0123456789ab", "odd": 5, "unpublished": {"version": 0, "history": [], "note": "kept"}}`)
	w.sync()
	w.wantHistory("old", doc("old"))
	w.equal("category", w.log.imported[0].Category, "")

	w.log.edit("old", doc("new"))
	w.sync()
	line := w.lines()["old"]
	w.equal("the line", []any{line["version"], line["team"], line["description"]}, []any{2.0, "core", "About new"})
	for _, kept := range []string{`"skill_id":"0123456789ab"`, `"odd":5`, `"note":"kept"`} {
		w.equal(kept+" is in the registry", strings.Contains(w.read(registry), kept), true)
	}
}

func TestADamagedRegistryLosesNoHistory(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "b"} {
		w.push(name, doc("one"))
		w.push(name, doc("two"))
	}
	whole := w.read(registry)
	damaged := whole[:len(whole)*3/4]
	w.write(registry, damaged)
	w.sync()
	for _, name := range []string{"a", "b"} {
		w.wantHistory(name, doc("one"), doc("two"))
		w.wantPublished(name, 2, doc("two"))
	}
	w.equal("a's records", len(w.listings()["a"]["history"].([]any)), 2)
	w.equal("what was set aside", w.read(registry+".damaged"), damaged)
}

func TestAReadOnlyPassOnlyImports(t *testing.T) {
	w := newWorld(t)
	w.push("theirs", doc("theirs"))
	w.log.edit("ours", doc("ours"))
	report, err := w.mirror.Sync(t.Context(), mirror.Pass{Log: w.log, ReadOnly: true})
	w.check(err)
	w.equal("writes", w.store.writes(), []string(nil))
	w.equal("the report", report, mirror.Report{Mark: w.mark()})
	w.wantHistory("theirs", doc("theirs"))
}

func TestASkillThatCantBeReadWaitsAndIsNotOverwritten(t *testing.T) {
	w := newWorld(t)
	w.log.edit("a", doc("ours"))
	w.push("a", doc("one"))
	w.push("a", doc("two"))
	w.push("b", doc("b"))
	w.store.before = func(call string) error {
		if call == "Get skills/a/versions/v1/SKILL.md" {
			return errors.New("permission denied")
		}
		return nil
	}
	report, err := w.try()
	w.check(err)
	w.equal("problems", report.Problems, []mirror.Problem{{Skill: "a", Message: "permission denied"}})
	w.equal("the mark calls for a pass", w.mark() != report.Mark, true)
	w.wantPublished("a", 2, doc("two"))
	w.wantHistory("b", doc("b"))

	w.store.before = nil
	w.sync()
	w.wantHistory("a", doc("ours"), doc("one"), doc("two"))
}

func TestAPushThatLandsWhileTheIndexIsReadKeepsItsAuthor(t *testing.T) {
	for _, call := range []string{"Stat " + manifest, "Get " + manifest, "Stat " + registry, "Get " + registry} {
		t.Run(call, func(t *testing.T) {
			w := newWorld(t)
			w.push("x", doc("one"))
			w.sync()
			w.store.once(call, w.startPush("x", doc("two")))
			_, err := w.try()
			w.check(err)
			w.sync()
			w.wantHistory("x", doc("one"), doc("two"))
			w.equal("the author", w.log.imported[1].Author, "pat")
		})
	}
}
