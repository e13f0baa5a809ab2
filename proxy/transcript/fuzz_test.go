package transcript

import (
	"strings"
	"testing"
)

func FuzzClaude(f *testing.F) {
	fuzz(f, func(rows *rowReader) Transcript { return readClaude(rows.all, "") }, "claude/0e*.jsonl", "claude/89*.jsonl", "claude/0f*/*/*")
}

func FuzzCodex(f *testing.F) {
	fuzz(f, func(rows *rowReader) Transcript { return readCodex(rows.all) }, "codex/*49-01-*", "codex/*49-02-*", "codex/*49-04-*")
}

// The database's rows go through the same code as an export's.
func FuzzHermes(f *testing.F) {
	fuzz(f, func(rows *rowReader) Transcript {
		session := exported(first(rows.all))
		return readHermes(session, exported(first(rows.all)))
	}, "hermes/chained.jsonl", "hermes/compacted.jsonl", "hermes/delegated.jsonl")
}

// fuzz changes the order of rows as well as their bytes, since most changes to those only make a line invalid.
func fuzz(f *testing.F, read func(*rowReader) Transcript, samples ...string) {
	for _, pattern := range samples {
		f.Add(content(f, sample(f, pattern)), []byte{1, 2})
	}
	f.Fuzz(func(t *testing.T, text string, order []byte) {
		lines := strings.Split(text, "\n")
		var shuffled []string
		for _, i := range order {
			shuffled = append(shuffled, lines[int(i)%len(lines)])
		}
		for _, text := range []string{text, strings.Join(shuffled, "\n")} {
			got := read(newRowReader(strings.NewReader(text)))
			check(t, got)
			wantText(t, describe(read(newRowReader(strings.NewReader(text+"\n{\"type\":\"us")))), describe(got))
		}
	})
}
