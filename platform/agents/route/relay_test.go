package route

import (
	"strings"
	"testing"

	"skillclaw/platform/config"
)

func TestWithoutAProviderOnlyTheBaseURLChanges(t *testing.T) {
	for _, c := range []struct{ agent, file, before, after string }{
		{"claude", claudeFile, `{"env": {"A": "1"}}`, `{"env": {"A": "1", "ANTHROPIC_BASE_URL": "http://127.0.0.1:30000"}}`},
		{"codex", codexFile, "model = \"m\"\n", "model = \"m\"\nopenai_base_url = \"http://127.0.0.1:30000/v1\"\n"},
		{"codex", codexFile,
			"model_provider = \"p\"\n[model_providers.p]\nbase_url = \"https://api.openai.com/v1/\"\n",
			"model_provider = \"p\"\n[model_providers.p]\nbase_url = \"http://127.0.0.1:30000/v1\"\n"},
		{"hermes", hermesFile,
			"model:\n  provider: custom\n  api_key: k\n  base_url: https://api.openai.com/v1\n",
			"model:\n  provider: custom\n  api_key: k\n  base_url: http://127.0.0.1:30000/v1\n"},
	} {
		m := newMachine(t)
		m.write(c.file, c.before)
		m.check(m.Route(t.Context(), c.agent, relay))
		m.want(c.file, c.after)

		keyed := relay
		keyed.Key = guarded.Key
		m.check(m.Route(t.Context(), c.agent, keyed))
		if text := m.text(c.file); !strings.Contains(text, KeyHeader) || !strings.Contains(text, keyed.Key) {
			t.Errorf("the proxy's key has no header in\n%s", text)
		}
	}
}

func TestALoginIsNeverSentToAnotherServer(t *testing.T) {
	for _, c := range []struct{ agent, file, text, variable, value, want string }{
		{"claude", claudeFile, `{"env": {"ANTHROPIC_BASE_URL": "https://u:secret@gw.example"}}`, "", "", "proxy.upstreams.anthropic https://gw.example"},
		{"claude", claudeFile, `{}`, "ANTHROPIC_BASE_URL", "https://gw.example", "proxy.upstreams.anthropic"},
		{"claude", claudeFile, `{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}`, "", "", "CLAUDE_CODE_USE_BEDROCK"},
		{"claude", claudeFile, `{}`, "CLAUDE_CODE_USE_VERTEX", "true", "CLAUDE_CODE_USE_VERTEX"},
		{"codex", ".codex/auth.json", `{"tokens": {"access_token": "t"}}`, "", "", "ChatGPT"},
		{"codex", codexFile, `cli_auth_credentials_store = "keyring"`, "", "", "keyring"},
		{"codex", codexFile, `openai_base_url = "https://gw.example/v1"`, "", "", "proxy.upstreams.openai"},
		{"codex", codexFile, `model_provider = "ollama"`, "", "", "no base_url"},
		{"hermes", hermesFile, "model: {provider: openrouter}", "", "", "skillclaw setup"},
		{"hermes", hermesFile, "model: {provider: custom, api_key: k, base_url: 'https://gw.example'}", "", "", "proxy.upstreams.openai"},
		{"opencode", ".config/opencode/opencode.json", `{"model": "google/gemini"}`, "", "", "skillclaw setup"},
		{"nanoclaw", "nanoclaw/.env", "ANTHROPIC_BASE_URL=https://gw.example", "", "", "proxy.upstreams.anthropic"},
		{"picoclaw", ".picoclaw/config.json", `{}`, "", "", "skillclaw setup"},
	} {
		m := newMachine(t)
		m.write(c.file, c.text)
		if c.variable != "" {
			t.Setenv(c.variable, c.value)
		}
		before := m.files()
		m.wantError(CanRoute(c.agent, relay), c.want)
		m.wantError(m.Route(t.Context(), c.agent, relay), c.want)
		m.wantFiles(before)
	}
}

func TestTheProxyIsFoundWhereItListens(t *testing.T) {
	for _, c := range []struct {
		host, key, url string
		exposed        bool
	}{
		{"0.0.0.0", "", "http://127.0.0.1:1", false},
		{"0.0.0.0", "k", "http://127.0.0.1:1", true},
		{"192.0.2.1", "", "http://127.0.0.1:1", false},
		{"192.0.2.1", "k", "http://192.0.2.1:1", true},
		{"::1", "", "http://[::1]:1", false},
	} {
		p := For(&config.Config{Proxy: config.Proxy{Host: c.host, Port: 1, APIKey: config.Secret(c.key), ServedModelName: "m"}})
		if p.URL != c.url || p.Exposed != c.exposed || p.Model != "" {
			t.Errorf("%+v: got %+v", c, p)
		}
	}
}
