package transcript

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// The fewest columns that a release of Hermes has had.
const oldSchema = `
	CREATE TABLE sessions (id TEXT PRIMARY KEY, model TEXT, model_config TEXT, system_prompt TEXT,
		parent_session_id TEXT, started_at REAL, end_reason TEXT);
	CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT,
		tool_call_id TEXT, tool_calls TEXT, timestamp REAL);
	CREATE INDEX by_session ON messages (session_id, timestamp);`

// A hermesState is a database as a running Hermes holds it. It never waits for a lock.
type hermesState struct {
	*sql.DB
	Source
	t *testing.T
}

func newHermesState(t *testing.T, journal string) hermesState {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "50% of #1")
	must(t, os.Mkdir(dir, 0o755))
	path := filepath.Join(dir, databaseName)
	db, err := sql.Open("sqlite", path)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	h := hermesState{db, Source{Agent: hermes, Path: path}, t}
	h.exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = " + journal + ";" + oldSchema)
	return h
}

func (h hermesState) exec(statement string, args ...any) {
	h.t.Helper()
	_, err := h.Exec(statement, args...)
	must(h.t, err)
}

// ask adds a user's message to a session, which begins then if it is new.
func (h hermesState) ask(session, text string, at int) {
	h.t.Helper()
	h.exec(`INSERT OR IGNORE INTO sessions (id, started_at) VALUES (?, ?)`, session, at)
	h.exec(`INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, 'user', ?, ?)`, session, text, at)
}

func (h hermesState) load(export string) {
	h.t.Helper()
	values := func(object gjson.Result, names string) (all []any) {
		for name := range strings.FieldsSeq(names) {
			if v := object.Get(name); v.IsArray() {
				all = append(all, v.Raw)
			} else {
				all = append(all, v.Value())
			}
		}
		return all
	}
	for line := range strings.Lines(export) {
		s := gjson.Parse(line)
		h.exec(`INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, values(s, "id model model_config system_prompt parent_session_id started_at end_reason cwd")...)
		for _, m := range s.Get("messages").Array() {
			h.exec(`INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)`,
				append(values(s, "id"), values(m, "role content tool_call_id tool_calls timestamp reasoning_content")...)...)
		}
	}
}

func (h hermesState) files() string {
	entries, err := os.ReadDir(filepath.Dir(h.Path))
	must(h.t, err)
	return fmt.Sprint(entries)
}

func TestHermesDatabaseReadsLikeItsExport(t *testing.T) {
	h := newHermesState(t, "WAL")
	h.exec(`ALTER TABLE sessions ADD cwd TEXT; ALTER TABLE messages ADD reasoning_content TEXT`)
	for _, name := range []string{"chained", "compacted", "delegated"} {
		h.load(content(t, sample(t, "hermes/"+name+".jsonl")))
	}
	want := describe(readAll(t, Source{Path: "testdata/hermes"})...)
	wantText(t, describe(readAll(t, h.Source)...), want)

	must(t, h.Close())
	wantText(t, describe(readAll(t, Source{Path: filepath.Dir(h.Path)})...), want)
	backup := write(t, filepath.Join(t.TempDir(), "backup"), content(t, h.Path))
	wantText(t, describe(readAll(t, Source{Path: backup})...), want)
}

func TestReadingLeavesHermesAlone(t *testing.T) {
	for _, journal := range []string{"WAL", "DELETE"} {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s,running=%t", journal, running), func(t *testing.T) {
				h := newHermesState(t, journal)
				h.ask("s", "Hi.", 100)
				if !running {
					must(t, h.Close())
				}
				files, bytes := h.files(), content(t, h.Path)
				wantMessages(t, readAll(t, h.Source)[0], `user ["Hi."]`)
				if h.files() != files || content(t, h.Path) != bytes {
					t.Errorf("reading changed %s to %s, or the database", files, h.files())
				}
				if !running {
					return
				}
				wrote := false
				must(t, withDatabase(h.Path, func(db database) error {
					return db.each(func(gjson.Result) {
						if !wrote {
							h.ask("s", "Meanwhile.", 101)
						}
						wrote = true
					}, `SELECT * FROM messages`)
				}))
				wantMessages(t, readAll(t, h.Source)[0], `user ["Hi."]`, `user ["Meanwhile."]`)
			})
		}
	}
}

func TestReadsTheLogThatACrashLeft(t *testing.T) {
	h := newHermesState(t, "WAL")
	h.ask("s", "Hi.", 100)
	for _, suffixes := range [][]string{{"", "-wal"}, {"", "-wal", "-shm"}} {
		left := hermesState{Source: Source{Path: filepath.Join(t.TempDir(), databaseName)}, t: t}
		for _, suffix := range suffixes {
			write(t, left.Path+suffix, content(t, h.Path+suffix))
		}
		files := left.files()
		wantMessages(t, readAll(t, left.Source)[0], `user ["Hi."]`)
		// SQLite must make the index if a copy lacks it.
		if left.files() != files && len(suffixes) == 3 || content(t, left.Path+"-wal") != content(t, h.Path+"-wal") {
			t.Errorf("reading changed %s to %s, or the log", files, left.files())
		}
	}
}

func TestHermesListsOnlySessionsThatChanged(t *testing.T) {
	h := newHermesState(t, "WAL")
	h.ask("a", "One.", 100)
	h.ask("b", "Two.", 200)
	before := list(t, h.Source, time.Time{})
	h.ask("a", "Three.", 300)
	after := list(t, h.Source, time.Unix(250, 0))
	if len(before) != 2 || len(after) != 1 || before[0].Key() == before[1].Key() ||
		after[0].Key() != before[0].Key() || after[0].Stamp == before[0].Stamp || after[0].Modified.Unix() != 300 {
		t.Fatalf("listed %+v, then %+v", before, after)
	}
	h.exec(`DELETE FROM sessions`)
	if _, err := after[0].Read(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a deleted session: %v", err)
	}
}

func TestHermesContentInParts(t *testing.T) {
	h := newHermesState(t, "WAL")
	h.ask("s", "\x00json:"+`[{"type":"text","text":"Look."},{"type":"image_url"}]`, 100)
	h.ask("s", `["only looks like it"]`, 101)
	wantMessages(t, readAll(t, h.Source)[0], `user ["Look." "[image]"]`, `user ["[\"only looks like it\"]"]`)
}

func TestHermesLeavesOutWhatItWroteItself(t *testing.T) {
	const (
		summary = "[CONTEXT COMPACTION — REFERENCE ONLY] So far."
		before  = summary + "\n\n--- END OF CONTEXT SUMMARY — go on ---\n\n3?"
		after   = "[PRIOR CONTEXT — old]\n3?\n\n[END OF PRIOR CONTEXT — SUMMARY BELOW]\n\n" + summary + "\n\n--- END ---"
		tasks   = "[Your active task list was preserved across context compression]"
	)
	for _, c := range []struct{ name, written, want string }{
		{"repeated by the user", "1?|1.|1?|1.", "1?|1.|1?|1."},
		{"twice compacted", "1?|1.|2?|2.|3?|3.|1?|" + summary + "|3?|3.|4?|4.|" + summary + "|4?|4.|1?|1.", "1?|1.|2?|2.|3?|3.|4?|4.|1?|1."},
		{"within a turn", "1?|1.|2?|2.|3?|1?|1.|" + summary + "|3?|" + tasks + "|3.", "1?|1.|2?|2.|3?|3."},
		{"summary before a copy", "1?|1.|2?|2.|3?|1?|1.|" + before + "|3.", "1?|1.|2?|2.|3?|3."},
		{"summary after a copy", "1?|1.|2?|2.|3?|1?|1.|" + after + "|3.", "1?|1.|2?|2.|3?|3."},
		{"after an undo", "1?|1.|2?|2.|3?|3.|" + summary + "|2?|2.|1?|4.", "1?|1.|2?|2.|3?|3.|1?|4."},
		{"exported without the originals", "1?|1.|" + summary + "|3?|3.", "1?|1.|3?|3."},
		{"a review", "1?|1.|Review the conversation above and update it?|Saved.|2?|Operation interrupted.", "1?|1.|2?"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var rows, got []string
			for text := range strings.SplitSeq(c.written, "|") {
				role := "user"
				if strings.HasSuffix(text, ".") {
					role = "assistant"
				}
				rows = append(rows, fmt.Sprintf(`{"role":%q,"content":%q}`, role, text))
			}
			for _, m := range parse(t, `{"id":"s","started_at":1,"messages":[`+strings.Join(rows, ",")+`]}`).Messages {
				got = append(got, m.Text...)
			}
			wantText(t, strings.Join(got, "|"), c.want)
		})
	}
}
