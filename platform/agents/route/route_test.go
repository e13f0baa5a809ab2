package route

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skillclaw/platform/config"
)

var (
	upstreams = config.Upstreams{Anthropic: anthropicURL, OpenAI: "https://api.openai.com/v1"}
	served    = Proxy{URL: "http://127.0.0.1:30000", Key: placeholder, Model: "skillclaw-model", Upstreams: upstreams}
)

// A machine is an empty home directory, and an environment that names nothing else.
type machine struct {
	*Routes
	t   *testing.T
	dir string
}

func newMachine(t *testing.T) machine {
	dir := t.TempDir()
	for _, entry := range os.Environ() {
		if variable, _, _ := strings.Cut(entry, "="); variable != "" && variable != "TMPDIR" {
			t.Setenv(variable, "")
		}
	}
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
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

const claudeFile = ".claude/settings.json"

func TestOnlyKeysThatStillHoldOurValuesGoBack(t *testing.T) {
	m := newMachine(t)
	m.write(claudeFile, "{\n\t\"env\": {\n\t\t\"ANTHROPIC_BASE_URL\": \"https://gateway.example\"\n\t},\n\t\"theme\": \"dark\"\n}\n")
	m.check(m.Route(t.Context(), "claude", served))
	m.edit(claudeFile, "dark", "light")
	m.edit(claudeFile, `"ANTHROPIC_MODEL": "skillclaw-model"`, `"ANTHROPIC_MODEL": "mine"`)
	m.check(m.Release(t.Context()))
	m.want(claudeFile, "{\n\t\"env\": {\n\t\t\"ANTHROPIC_BASE_URL\": \"https://gateway.example\",\n\t\t\"ANTHROPIC_MODEL\": \"mine\"\n\t},\n\t\"theme\": \"light\"\n}\n")
}
