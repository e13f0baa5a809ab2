package route

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"skillclaw/platform/agents/settings"
)

var claude = agent{name: "claude", route: claudeRoute, relay: claudeRelay}

const anthropicURL = "https://api.anthropic.com"

var (
	claudeModels = []string{
		"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL",
		"ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL",
	}
	// With one of these on, Claude Code ignores ANTHROPIC_BASE_URL.
	claudeClouds = []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"}
)

func claudeSettings(d *draft) file { return d.open("settings.json", settings.JSON) }

// claudeEnv returns a variable as Claude Code sees it: its settings win over the environment.
func claudeEnv(f file, variable string) string {
	if v, ok := f.Get("env", variable); ok {
		return fmt.Sprint(v)
	}
	return os.Getenv(variable)
}

func isOn(flag string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(flag)))
}

func claudeRoute(d *draft) {
	f := claudeSettings(d)
	f.set(key("env", "ANTHROPIC_BASE_URL"), d.URL)
	f.set(key("env", "ANTHROPIC_AUTH_TOKEN"), d.Key)
	f.set(key("env", "ANTHROPIC_API_KEY"), "") // or the user's would be sent along, to another vendor
	for _, variable := range claudeModels {
		f.set(key("env", variable), d.Model)
	}
	for _, variable := range claudeClouds {
		if isOn(claudeEnv(f, variable)) {
			f.set(key("env", variable), "0")
		}
	}
}

func claudeRelay(d *draft) {
	f := claudeSettings(d)
	for _, variable := range claudeClouds {
		if isOn(claudeEnv(f, variable)) {
			d.refuse("%s is set, and the proxy can't pass that login on; unset it, or %s", variable, addProvider)
		}
	}
	if base := cmp.Or(claudeEnv(f, "ANTHROPIC_BASE_URL"), anthropicURL); !d.isAt(base) {
		d.needUpstream(base, d.Upstreams.Anthropic, "anthropic")
	}
	f.set(key("env", "ANTHROPIC_BASE_URL"), d.URL)
	if d.guarded() {
		headers := claudeEnv(f, "ANTHROPIC_CUSTOM_HEADERS") + "\n" + keyHeader + ": " + d.Key
		f.set(key("env", "ANTHROPIC_CUSTOM_HEADERS"), strings.TrimSpace(headers))
	}
}
