package layout_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

const leak = "hunter2"

func purgeOf(text string, names ...string) group.Purge {
	return group.Purge{Names: names, Hashes: []skill.Hash{skill.Sum([]byte(text))}}
}

func (w *world) wantNoTrace(texts ...string) {
	w.Helper()
	w.check(fs.WalkDir(os.DirFS(w.dir), ".", func(key string, _ fs.DirEntry, err error) error {
		for _, text := range texts {
			if strings.Contains(w.read(key), text) {
				w.Errorf("%s still has %q", key, text)
			}
		}
		return err
	}))
}

func TestEraseLeavesNoTraceAndKeepsOtherVersions(t *testing.T) {
	w := newWorld(t)
	leaked := doc(leak)["SKILL.md"]
	saved := strings.ReplaceAll(leaked, "\n", "\r\n")
	w.log.edit("old", doc(leak))
	w.log.edit("a", doc("one"))
	w.sync()
	w.log.remove("old")
	w.push("a", files{"SKILL.md": saved, "notes.md": "Notes."})
	w.sync()
	w.write("skills/a/files/leftover.md", leaked)
	w.write(manifest, encode(object{"name": "a", "description": leak})+"\n"+w.read(manifest))
	w.log.edit("a", doc("three"))

	purge := purgeOf(leaked, "a", "old")
	w.check(w.mirror.Erase(t.Context(), w.log, purge))
	w.wantNoTrace(leak, sum(leaked), sum(saved))
	w.equal("the rest of the copy", w.read("skills/a/versions/v2/files/notes.md"), "")
	w.equal("another copy", w.read("skills/a/versions/v1/SKILL.md"), doc("one")["SKILL.md"])
	calls := w.store.take()
	for _, prefix := range []string{"skills/a/", "skills/old/", manifest, registry} {
		w.equal("DropOld of "+prefix, slices.Contains(calls, "DropOld "+prefix), true)
	}

	w.sync()
	w.wantPublished("a", 3, doc("three"))
	w.check(w.mirror.Erase(t.Context(), w.log, purge))
	w.equal("writes of a second erase", w.store.writes(), []string(nil))
}

func TestEraseMayBeCutShortAtAnyCall(t *testing.T) {
	for cut := range 28 {
		t.Run(fmt.Sprint(cut), func(t *testing.T) {
			w := newWorld(t)
			w.log.edit("a", doc("one").with("key.txt", leak))
			w.sync()
			w.log.edit("a", doc("one"))
			w.store.take()
			w.store.before = func(string) error {
				if len(w.store.calls) > cut {
					return errors.New("down")
				}
				return nil
			}
			err := w.mirror.Erase(t.Context(), w.log, purgeOf(leak, "a"))
			w.equal("the erase failed", err != nil, len(w.store.calls) > cut)
			w.store.before = nil
			w.check(w.mirror.Erase(t.Context(), w.log, purgeOf(leak, "a")))
			w.sync()
			w.wantNoTrace(leak, sum(leak))
			w.wantPublished("a", 2, doc("one"))
		})
	}
}
