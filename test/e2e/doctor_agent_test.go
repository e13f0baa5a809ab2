//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

// What the Python SkillClaw leaves in Claude Code's settings.
const pythonsClaudeSettings = `{
  "theme": "dark",
  "env": {
    "ANTHROPIC_BASE_URL": "%s",
    "ANTHROPIC_AUTH_TOKEN": "skillclaw"
  }
}
`

func TestDoctorChecksAnAgentAndGivesRemedies(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	wantText(t, m.Fail("doctor", "clod"), "unknown agent", "claude")
	wantText(t, m.Fail("doctor", "codex"), "FAIL  it is installed", "install codex")
	wantText(t, m.Fail("doctor", "claude"), "FAIL  its skills folder is served", "skillclaw mount")
	m.Mount(rig.Plain)
	wantText(t, m.MustRun("doctor", "claude"), "its built-in default")

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"ok":true}`) }))
	defer proxy.Close()
	m.MustRun("config", "proxy.port", fmt.Sprint(proxy.Listener.Addr().(*net.TCPAddr).Port))
	m.Home.Write(".claude/settings.json", fmt.Sprintf(pythonsClaudeSettings, proxy.URL))
	wantText(t, m.MustRun("doctor", "claude"), "ok    the proxy answers", proxy.URL)

	m.Home.Write("project/.claude/settings.local.json", `{"env": {"ANTHROPIC_BASE_URL": "https://gateway.example"}}`)
	wantText(t, m.Sh(m.Home.Sub("project"), "! skillclaw doctor claude"), "FAIL  nothing overrides", "settings.local.json")

	proxy.Close()
	wantText(t, m.Fail("doctor", "claude"), "FAIL  the proxy answers", "skillclaw restore claude")

	m.Home.Write(".claude/settings.json", "{\n  \"a\": 1\n  \"b\": 2\n}")
	wantText(t, m.Fail("doctor", "claude"), "settings.json:3: not valid JSON")
}

func TestPlainDoctorCoversTheModelAndTheRoutedAgents(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "codex")
	m.Mount(rig.Plain)
	m.MustRun("config", "claw_type", "codex")
	m.Home.Write(".codex/auth.json", `{"auth_mode": "chatgpt"}`)
	wantText(t, m.Fail("doctor"), "FAIL  `skillclaw start` can route it", "ChatGPT")

	m.MustRun("config", "llm.api_base", model.Start(t).URL+"/v1")
	m.MustRun("config", "llm.model_id", "small")
	wantText(t, m.MustRun("doctor"), "ok    it answers (small)", "ok    `skillclaw start` can route it")
}

func TestRestoreTakesOutWhatPythonLeft(t *testing.T) {
	t.Parallel()
	const file, backup = ".claude/settings.json", ".skillclaw/backups/claude/settings.latest.json"
	const original = `{"env": {"ANTHROPIC_BASE_URL": "https://gateway.example"}}`
	m := rig.NewMachine(t, "ann", "claude")
	m.Home.Write(file, fmt.Sprintf(pythonsClaudeSettings, "http://127.0.0.1:30000"))
	m.Home.Write(backup, original)
	m.State.Write("config.yaml", "not: valid: yaml")

	wantText(t, m.MustRun("restore", "claude"), "Restored", "settings.json")
	m.Home.Want(file, "{\n  \"theme\": \"dark\",\n  \"env\": {\n    \"ANTHROPIC_BASE_URL\": \"https://gateway.example\"\n  }\n}\n")
	wantText(t, m.MustRun("restore", "claude"), "nothing of SkillClaw's")

	wantText(t, m.Fail("restore", "claude", "--backup", "missing.json"), "missing.json")
	m.MustRun("restore", "claude", "--backup", backup)
	m.Home.Want(file, original)
	wantText(t, m.Fail("restore", "clod"), "unknown agent")
}
