package suite

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needPython(t *testing.T) {
	t.Helper()
	if _, err := findPython(t.Context()); err != nil {
		t.Skip(err)
	}
}

func sandboxWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// wantGrade wants a pass if why is empty, and else a failure that says it.
func wantGrade(t *testing.T, g Grader, sandbox, why string) {
	t.Helper()
	grade, err := g.Grade(t.Context(), sandbox)
	check(t, err)
	if why == "" && grade != (Grade{Score: 1}) || why != "" && (grade.Score != 0 || !strings.Contains(grade.Why, why)) {
		t.Errorf("%.200s gives %+v, want %q", raw(g), grade, why)
	}
	if len(grade.Why) > 4000 || !utf8.ValidString(grade.Why) {
		t.Errorf("the reason is not a short text: %d bytes", len(grade.Why))
	}
}

func TestFileGraders(t *testing.T) {
	long := strings.Repeat("row\n", 2000)
	for _, c := range []struct {
		grader    Grader
		text, why string
	}{
		{Exact("f", "a b\n"), " a\r\n\u00a0\x1fb", ""},
		{Exact("./f", "a"), "a", ""},
		{Exact("f", "a b"), "ab", `f holds "ab". Expected "a b".`},
		{Exact("f", "a"), "\ufeffa", `"\ufeffa"`},
		{Exact("f", "a\ufffd"), "a\xe2\x82", ""},
		{Exact("f", long+"right"), long + "wrong", `row wrong", which should be "row row row row row right"`},
		{Exact("f", "a"), strings.Repeat("\x00", 1<<20), "more bytes"},
		{Exact("f", "a"), "a" + strings.Repeat(" ", maxOutput), "larger than 8 MB"},
		{Exact("other", ""), "", `other is missing. Expected ""`},
		{Exact("f/below", ""), "", "Expected"},
		{Grader{Type: exact, File: "f", Expected: json.RawMessage("1.50")}, "1.5", ""},
		{Grader{Type: exact, File: "f", Expected: json.RawMessage("0")}, "0", "counts as no text"},
		{Contains("f", "a\nb"), "xa\r\nby", ""},
		{Contains("f", "a b"), "a  b", `Expected "a b" somewhere`},
		{Contains("f", ""), "", ""},
		{JSONField("f", "True", "a", -1), `{"a": [0, true]}`, ""},
		{JSONField("f", "é", "a", 1), `{"a": "x", "a": "\ud800é"}`, ""},
		{JSONField("f", "nan", true), `[1, NaN]`, ""},
		{JSONField("f", false, "a"), `{"a": []}`, ""},
		{JSONField("f", []string{"x"}), `["x"]`, ""},
		{JSONField("f", 1, "a"), `{"a": 1.0}`, `value "1.0". Expected "1" at the path ['a']`},
		{JSONField("f", "0", "a"), `{"a": 0}`, "counts as no text"},
		{JSONField("f", "x", 0), `{"0": "x"}`, "nothing at that path"},
		{JSONField("f", "x", "0"), `["x"]`, "nothing at that path"},
		{JSONField("f", "x", -2), `["x"]`, "nothing at that path"},
		{JSONField("f", nil, "a"), `{}`, "nothing at that path"},
		{JSONField("f", 1), "\ufeff1", "not JSON (line 1"},
	} {
		wantGrade(t, c.grader, sandboxWith(t, map[string]string{"f": c.text}), c.why)
	}
	wantGrade(t, Exact("f", ""), sandboxWith(t, map[string]string{"f/x": ""}), "not a regular file")
	wantGrade(t, Exact("f", ""), filepath.Join(t.TempDir(), "deleted"), "is missing")
}

func TestScriptGrader(t *testing.T) {
	needPython(t)
	t.Setenv("SOME_API_KEY", "secret")
	for script, why := range map[string]string{
		`print(open("in.txt").read()); raise SystemExit(3)`:                                      "",
		`import os; print(os.environ.get("SOME_API_KEY", "é"), *os.listdir(os.environ["HOME"]))`: "",
		`import sys; print("é" + sys.stdin.read())`:                                              "",
		`print("e"); 1/0`: "ZeroDivisionError",
		`import sys; sys.stdout.buffer.write(b"\xe9")`: "other than UTF-8",
		`while True: print(" " * 65536)`:               "more than 8 MB",
	} {
		wantGrade(t, CodeStdout("", "é"), sandboxWith(t, map[string]string{"solve.py": script, "in.txt": "é"}), why)
	}
	wantGrade(t, CodeStdout("run.py", "é"), t.TempDir(), "run.py is missing")
}

func TestSlowScriptFailsButCancellingIsAnError(t *testing.T) {
	needPython(t)
	g, dir := CodeStdout("", "a"), sandboxWith(t, map[string]string{"solve.py": "import time; print('a', flush=True); time.sleep(30)"})
	grade, err := g.gradeWithin(t.Context(), dir, 200*time.Millisecond)
	if err != nil || grade.Score != 0 || !strings.Contains(grade.Why, "did not end within 0.2 s") {
		t.Errorf("got %+v, %v", grade, err)
	}
	ctx, stop := context.WithTimeout(t.Context(), 400*time.Millisecond)
	defer stop()
	if grade, err := g.Grade(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %+v, %v", grade, err)
	}
}

func TestNoPythonIsAnError(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	g := CodeStdout("", "a")
	if grade, err := g.Grade(t.Context(), sandboxWith(t, map[string]string{"solve.py": "print('a')"})); err == nil {
		t.Errorf("got %+v", grade)
	}
	s := Suite{{ID: "text", Grader: Exact("f", "a")}, {ID: "code", Grader: g}}
	check(t, s[:1].Check())
	if err := s.Check(); err == nil || !strings.Contains(err.Error(), "task code: ") || !strings.Contains(err.Error(), "python3") {
		t.Errorf("got %v", err)
	}
}
