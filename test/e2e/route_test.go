//go:build linux

package e2e

import (
	"strings"
	"testing"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

const (
	hermesSettings = ".hermes/config.yaml"
	codexSettings  = ".codex/config.toml"
	hermesOwn      = "# mine\nmodel:\n  default: gpt-5  # the best\n  provider: openrouter\n\nskin: dark\n"
	codexOwn       = "# mine\r\nmodel = \"gpt-5\"\r\nsandbox_mode = \"read-only\"\r\n"
)

func routedMachine(t *testing.T) *rig.Machine {
	t.Helper()
	m := rig.NewMachine(t, "ann", "hermes", "codex")
	m.Home.Write(hermesSettings, hermesOwn)
	m.Home.Write(codexSettings, codexOwn)
	m.Configure("mount.mode", "plain", "claw_type", "[hermes, codex]", "proxy.api_key", "made-up-key",
		"llm.api_base", model.Start(t).URL+"/v1", "llm.model_id", "small")
	return m
}

func TestStopKeepsWhatWasEditedSinceStart(t *testing.T) { // X12
	t.Parallel()
	m := routedMachine(t)
	url := m.Start()
	wantText(t, m.Home.Read(hermesSettings), url, "# the best")
	wantEqual(t, "the mode of a file with a key", m.Home.Stat(codexSettings).Mode().Perm(), 0o600)
	wantText(t, m.MustRun("doctor", "hermes"), "ok    the proxy answers")

	edit := strings.NewReplacer("dark", "light", "  default: skillclaw-model", "  default: chosen").Replace
	m.Home.Write(hermesSettings, edit(m.Home.Read(hermesSettings)))
	m.Stop()
	m.Home.Want(hermesSettings, "# mine\nmodel:\n  default: chosen  # the best\n  provider: openrouter\n\nskin: light\n")
	m.Home.Want(codexSettings, codexOwn)
	wantEqual(t, "its mode afterwards", m.Home.Stat(codexSettings).Mode().Perm(), 0o644)
}

func TestBrokenSettingsAreNamedAndNeverRewritten(t *testing.T) { // X12
	t.Parallel()
	const junk = "a: b: c\n"
	m := routedMachine(t)
	m.Home.Write(hermesSettings, hermesOwn+junk)
	wantText(t, m.Fail("start", "--daemon", "--port", "0"), "config.yaml:7")
	m.Home.Want(hermesSettings, hermesOwn+junk)
	wantText(t, m.Home.Read(codexSettings), "skillclaw-model")

	m.Home.Write(hermesSettings, hermesOwn)
	m.Start()
	routed := m.Home.Read(hermesSettings)
	m.Home.Write(hermesSettings, routed+junk)
	wantText(t, m.Fail("stop"), "config.yaml:")
	m.Home.Want(hermesSettings, routed+junk)
	m.Home.Want(codexSettings, codexOwn)

	m.Home.Write(hermesSettings, routed)
	m.MustRun("status")
	m.Home.Want(hermesSettings, hermesOwn)
}

func TestRestoreFreesOneAgentWhileTheProxyRuns(t *testing.T) {
	t.Parallel()
	m := routedMachine(t)
	url := m.Start()
	wantText(t, m.MustRun("restore", "codex"), "config.toml", "will route it again")
	m.Home.Want(codexSettings, codexOwn)
	wantText(t, m.Home.Read(hermesSettings), url)
}

func TestStopTakesBackTheProxyThatAnAgentSavedAsItsDefault(t *testing.T) { // X12
	t.Parallel()
	const claudeSettings, claudeOwn = ".claude/settings.json", "{\n  \"model\": \"opus\"\n}\n"
	m := routedMachine(t)
	m.Home.Write(claudeSettings, claudeOwn)
	m.Configure("claw_type", "[hermes, claude]")
	for _, provider := range []string{"skillclaw", "custom:skillclaw"} {
		m.Start()
		// This is what /model writes in each.
		m.Home.Write(claudeSettings, strings.Replace(m.Home.Read(claudeSettings), "opus", "skillclaw-model", 1))
		m.Home.Write(hermesSettings, strings.Replace(m.Home.Read(hermesSettings), "provider: custom", "provider: "+provider+"\n  api_mode: chat_completions", 1))
		m.Stop()
		m.Home.Want(claudeSettings, claudeOwn)
		m.Home.Want(hermesSettings, hermesOwn)
	}
}
