package layout_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestHeadsAreWrittenAsAPythonClientWould(t *testing.T) {
	w := newWorld(t)
	first := doc("one").with("a-b.md", "1").with("a/b.md", "2").with("empty", "").with("gone.md", "3")
	w.log.edit("a", first.with("tool.pyc", "x").with("sub/__pycache__/x", "x").with(" lead.md", "x")).Place = "mlops/training/a"
	w.log.edit("b", files{"SKILL.md": "---\ndescription: \"One\\u0085two\"\n---\nText.\n"}).Place = "b"
	w.sync()
	w.wantPublished("a", 1, first)
	a, b := w.lines()["a"], w.lines()["b"]
	w.equal("a's line", []any{a["category"], a["uploaded_by"], a["uploaded_at"]}, []any{"mlops", "ann", "1970-01-01T00:00:01.000000+00:00"})
	w.equal("b's line", []any{b["category"], b["description"]}, []any{"general", "One two"})

	w.log.edit("a", doc("skipped"))
	w.log.edit("a", doc("three"))
	w.sync()
	w.wantPublished("a", 3, doc("three"))
	w.equal("a leftover", w.read("skills/a/files/gone.md"), "")

	w.log.edit("a", doc("three")).Place = "ops/a"
	w.sync()
	w.wantPublished("a", 3, doc("three"))
	w.equal("the new category", w.lines()["a"]["category"], "ops")
}

func TestAFileAndAFolderCanChangePlaces(t *testing.T) {
	w := newWorld(t)
	for i, path := range []string{"notes", "notes/a.md", "notes"} {
		w.log.edit("a", doc("one").with(path, fmt.Sprint(i)))
		w.sync()
		w.wantPublished("a", i+1, doc("one").with(path, fmt.Sprint(i)))
	}
}

func TestAnOldManifestIsMendedWithTheSameNumbers(t *testing.T) {
	w := newWorld(t)
	w.log.edit("edited", doc("one"))
	w.log.edit("removed", doc("removed"))
	w.sync()
	old := w.read(manifest)
	w.log.edit("edited", doc("two"))
	w.log.edit("added", doc("added"))
	w.log.remove("removed")
	w.sync()
	want, seq := w.read(manifest), w.log.seq
	w.equal("lines", len(w.lines()), 2)

	w.write(manifest, old)
	w.store.take()
	_, err := w.try()
	w.check(err)
	w.equal("writes", w.store.writes(), []string{"Put " + manifest})
	w.equal("the manifest", w.read(manifest), want)
	w.equal("the log's length", w.log.seq, seq)
}

func TestAnEditToARemovedSkillIsLoggedAndUnlisted(t *testing.T) {
	w := newWorld(t)
	w.log.edit("a", doc("one"))
	w.sync()
	w.log.remove("a")
	w.push("a", doc("two"))
	w.sync()
	w.wantHistory("a", doc("one"), doc("two"))
	w.equal("the manifest", w.read(manifest), "")
}

func TestAPushInFlightIsNotOverwritten(t *testing.T) {
	w := newWorld(t)
	w.log.edit("a", doc("one"))
	w.sync()
	finish := w.startPush("a", doc("theirs"))
	w.log.edit("a", doc("ours"))
	w.sync()
	w.wantPublished("a", 3, doc("ours"))

	finish()
	w.sync()
	w.wantHistory("a", doc("one"), doc("ours"), doc("theirs"))
	w.wantPublished("a", 2, doc("theirs"))
}

func TestAPushAtAnyStepOfAPassIsNoticedAndImported(t *testing.T) {
	steps := []string{"Get " + manifest, "Get " + registry, "Create skills/a/versions/v2/SKILL.md", "Put skills/a/SKILL.md", "Put " + registry, "Put " + manifest}
	for _, name := range []string{"a", "b"} {
		for _, step := range steps {
			t.Run(name+" "+step, func(t *testing.T) {
				w := newWorld(t)
				w.log.edit("a", doc("one"))
				w.sync()
				w.log.edit("a", doc("ours"))
				w.store.once(step, func() { w.push(name, doc("theirs")) })
				report, err := w.try()
				w.check(err)
				if w.mark() != report.Mark {
					w.sync()
				}
				w.equal("imports", len(w.log.imported), 1)
				w.wantPublished(name, int(w.lines()[name]["version"].(float64)), doc("theirs"))
				if name == "b" {
					w.wantPublished("a", 2, doc("ours"))
				}
			})
		}
	}
}

func TestAPassMayBeCutShortAtAnyCall(t *testing.T) {
	for cut := range 24 {
		t.Run(fmt.Sprint(cut), func(t *testing.T) {
			w := newWorld(t)
			ours, theirs := doc("ours").with("a.md", "a"), doc("theirs").with("b.md", "b")
			w.log.edit("ours", ours)
			w.push("theirs", theirs)
			w.store.before = func(string) error {
				if len(w.store.calls) > cut {
					return errors.New("down")
				}
				return nil
			}
			_, err := w.try()
			w.equal("the pass failed", err != nil, len(w.store.calls) > cut)
			w.store.before = nil
			w.sync()
			w.wantHistory("ours", ours)
			w.wantHistory("theirs", theirs)
			w.wantPublished("ours", int(w.lines()["ours"]["version"].(float64)), ours)
		})
	}
}

func TestALargeMirrorKeepsItsProgressAndEditsCostTheSame(t *testing.T) {
	const skills = 800
	w := newWorld(t)
	for i := range skills {
		w.log.edit(fmt.Sprintf("s%03d", i), doc(fmt.Sprint(i)))
	}
	down := false
	w.store.before = func(call string) error {
		if down = down || strings.Contains(call, "/s300/"); down {
			return errors.New("down")
		}
		return nil
	}
	if _, err := w.try(); err == nil {
		t.Fatal("the pass should have failed")
	}
	w.equal("lines after the failure", len(w.lines()), 256)

	w.store.before = nil
	w.store.take()
	_, err := w.try()
	w.check(err)
	calls := w.store.take()
	w.equal("a finished skill is touched again", slices.ContainsFunc(calls, func(c string) bool { return strings.Contains(c, "/s000/") }), false)
	w.equal("manifests written", strings.Count(strings.Join(calls, "\n"), "Put "+manifest), 2)
	w.equal("lines", len(w.lines()), skills)

	w.log.edit("s001", doc("edited"))
	_, err = w.try()
	w.check(err)
	w.equal("requests for an edit", len(w.store.take()), 12)
}
