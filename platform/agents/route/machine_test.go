package route

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"skillclaw/platform/config"
)

var (
	upstreams = config.Upstreams{Anthropic: anthropicURL, OpenAI: "https://api.openai.com/v1"}
	guarded   = Proxy{URL: "http://127.0.0.1:30001", Key: "made-up-key", Model: "skillclaw-model", Upstreams: upstreams}
	relay     = Proxy{URL: "http://127.0.0.1:30000", Key: Placeholder, Upstreams: upstreams}
	served    = Proxy{URL: "http://127.0.0.1:30000", Key: Placeholder, Model: "skillclaw-model", Upstreams: upstreams}
)

// A machine is an empty home directory, and an environment that names nothing else.
type machine struct {
	*Routes
	t   *testing.T
	dir string
}

func newMachine(t *testing.T) machine {
	dir, err := filepath.EvalSymlinks(t.TempDir()) // it is behind a link on macOS, and may be a short name on Windows
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range os.Environ() {
		if variable, _, _ := strings.Cut(entry, "="); !slices.Contains([]string{"", "TMPDIR", "TMP", "TEMP", "SYSTEMROOT"}, strings.ToUpper(variable)) {
			t.Setenv(variable, "")
		}
	}
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	if runtime.GOOS == "windows" { // where Hermes would be elsewhere than the tests put it
		t.Setenv("HERMES_HOME", filepath.Join(dir, ".hermes"))
	}
	return machine{Open(filepath.Join(dir, ".skillclaw")), t, dir}
}

func (m machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m machine) write(name, text string) {
	m.t.Helper()
	m.check(os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	m.check(os.WriteFile(m.path(name), []byte(text), 0o644))
}

func (m machine) text(name string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.path(name))
	m.check(err)
	return string(data)
}

func (m machine) want(name, text string) {
	m.t.Helper()
	if got := m.text(name); got != text {
		m.t.Errorf("%s holds\n%s\nwant\n%s", name, got, text)
	}
}

// edit changes a file as its owner would.
func (m machine) edit(name, from, to string) {
	m.t.Helper()
	text := m.text(name)
	if !strings.Contains(text, from) {
		m.t.Fatalf("%s lacks %q:\n%s", name, from, text)
	}
	m.write(name, strings.Replace(text, from, to, 1))
}

// files returns the mode and text of everything but SkillClaw's own home.
func (m machine) files() map[string]string {
	m.t.Helper()
	files := map[string]string{}
	m.check(fs.WalkDir(os.DirFS(m.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".skillclaw" {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if files[name] = info.Mode().String(); !entry.IsDir() {
			files[name] += " " + m.text(name)
		}
		return err
	}))
	return files
}

func (m machine) wantFiles(want map[string]string) {
	m.t.Helper()
	if got := m.files(); !maps.Equal(got, want) {
		m.t.Errorf("the machine holds\n%q\nwant\n%q", got, want)
	}
}

func (m machine) state(agent string, p Proxy) State {
	m.t.Helper()
	s, err := m.Inspect(agent, p)
	m.check(err)
	return s
}

func (m machine) restore(agent string) {
	m.t.Helper()
	_, err := m.Restore(m.t.Context(), agent, served)
	m.check(err)
}

func (m machine) wantError(err error, parts ...string) {
	m.t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			m.t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
