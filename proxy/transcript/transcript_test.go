package transcript

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skillclaw/proxy/wire"
)

var update = flag.Bool("update", false, "rewrite testdata/*.txt")

// The samples were written by Claude Code 2.1.358, Codex 0.177.4 and Hermes 0.19.0 with a scripted
// model. Vendors' text is replaced, and most rows and members that are bookkeeping are cut.
// Hermes's are its database's rows, retired ones too, in the form of an export.
func TestReadsWhatRealAgentsWrote(t *testing.T) {
	for _, agent := range []string{claude, codex, hermes} {
		t.Run(agent, func(t *testing.T) {
			got := describe(readAll(t, Source{Path: filepath.Join("testdata", agent)})...)
			golden := filepath.Join("testdata", agent+".txt")
			if *update {
				write(t, golden, got)
			}
			wantText(t, got, strings.ReplaceAll(content(t, golden), "\r\n", "\n"))
		})
	}
}

// A reader that follows a file must never see a reply that later turns out to be part of one.
func TestAGrowingFileOnlyGainsReplies(t *testing.T) {
	for _, pattern := range []string{"claude/bc*.jsonl", "codex/*49-01-*"} {
		whole := content(t, sample(t, pattern))
		final := replies(parse(t, whole))
		for end := strings.Index(whole, "\n") + 1; end < len(whole); end += 97 {
			for i, reply := range replies(parse(t, whole[:end])) {
				// Claude Code does not say how many calls a reply has.
				if !strings.HasPrefix(final[i], reply) || strings.Contains(final[i], "(") != strings.Contains(reply, "(") {
					t.Fatalf("cut at %d, %s has the reply %q, and in the end %q", end, pattern, reply, final[i])
				}
			}
		}
	}
}

func replies(t Transcript) (all []string) {
	previous := wire.User
	for _, m := range t.Messages {
		if m.Role == wire.Assistant {
			if previous != wire.Assistant {
				all = append(all, "")
			}
			all[len(all)-1] += m.Reasoning + textOf(m)
			for _, call := range m.Calls {
				all[len(all)-1] += "(" + call.ID + ")"
			}
		}
		previous = m.Role
	}
	return all
}

// check requires what holds for every transcript.
func check(t *testing.T, tr Transcript) {
	t.Helper()
	for i, m := range tr.Messages {
		between := i > 0 && i+1 < len(tr.Messages) && tr.Messages[i-1].Role == wire.Assistant && tr.Messages[i+1].Role == wire.Assistant
		if m.Role == wire.System && (!between || len(m.Text) > 0) {
			t.Errorf("message %d is the system's: %+v", i, m)
		}
		continued := m.Role == wire.Assistant && i > 0 && tr.Messages[i-1].Role == wire.Assistant
		if (continued || m.Role != wire.Assistant) && (m.Model != "" || m.Usage != wire.Usage{}) {
			t.Errorf("message %d begins no reply, but has a model or usage: %+v", i, m)
		}
	}
}

func readAll(t *testing.T, s Source) (all []Transcript) {
	t.Helper()
	for _, e := range list(t, s, time.Time{}) {
		tr, err := e.Read()
		if err != nil {
			t.Fatal(err)
		}
		check(t, tr)
		all = append(all, tr)
	}
	slices.SortFunc(all, func(a, b Transcript) int { return strings.Compare(a.ID, b.ID) })
	return all
}

func list(t *testing.T, s Source, since time.Time) []Entry {
	t.Helper()
	entries, err := s.List(since)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// parse reads the first session in a file with these lines.
func parse(t *testing.T, lines ...string) Transcript {
	t.Helper()
	return readAll(t, Source{Path: write(t, filepath.Join(t.TempDir(), "file"), strings.Join(lines, "\n"))})[0]
}

func describe(transcripts ...Transcript) string {
	var text strings.Builder
	for _, t := range transcripts {
		fmt.Fprintf(&text, "%s %s in %s from %s, parent %q\n", t.Agent, t.ID, t.Project, t.Began.Format(time.DateTime), t.Parent)
		for _, m := range t.Messages {
			fmt.Fprintf(&text, "  %s %s\n", m.Time.Format("04:05.000"), outline(m))
		}
	}
	return text.String()
}

// outline has a line for each message.
func outline(messages ...wire.Message) string {
	var lines []string
	for _, m := range messages {
		words := []string{[]string{"system", "user", "assistant", "tool"}[m.Role]}
		add := func(present bool, format string, args ...any) {
			if present {
				words = append(words, fmt.Sprintf(format, args...))
			}
		}
		add(m.Model != "", "%s", m.Model)
		add(m.Usage != wire.Usage{}, "%d+%d", m.Usage.Input, m.Usage.Output)
		add(m.CallID != "", "%s", m.CallID)
		add(m.Failed, "failed")
		if m.ExitCode != nil {
			add(true, "exit=%d", *m.ExitCode)
		}
		add(m.Reasoning != "", "thinks %q", m.Reasoning)
		add(len(m.Text) > 0, "%q", m.Text)
		for _, call := range m.Calls {
			add(true, "%s=%s(%s)", call.ID, call.Name, call.Arguments)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func wantMessages(t *testing.T, got Transcript, want ...string) {
	t.Helper()
	wantText(t, outline(got.Messages...), strings.Join(want, "\n"))
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func sample(t testing.TB, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	return paths[0]
}

func content(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
