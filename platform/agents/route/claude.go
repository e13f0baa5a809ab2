package route

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var claude = agent{
	name:   "claude",
	locate: inHome("settings.json", settings.JSON),
	target: claudeTarget, route: claudeRoute, relay: claudeRelay, unroute: claudeUnroute, overrides: claudeOverrides,
}

const anthropicURL = "https://api.anthropic.com"

var (
	claudeModels = []string{
		"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_FABLE_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL",
		"ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL",
	}
	// With one of these on, Claude Code ignores ANTHROPIC_BASE_URL.
	claudeClouds = []string{
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE",
		"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
	}
)

// claudeEnv returns a variable as Claude Code sees it: its settings win over the environment.
func claudeEnv(f file, variable string) string {
	if v, ok := f.Get("env", variable); ok {
		return fmt.Sprint(v)
	}
	return os.Getenv(variable)
}

func claudeCloudsOn(f file) []string {
	return slices.DeleteFunc(slices.Clone(claudeClouds), func(variable string) bool {
		return !slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(claudeEnv(f, variable))))
	})
}

func claudeTarget(d *draft) endpoint {
	f := d.main()
	return endpoint{url: claudeEnv(f, "ANTHROPIC_BASE_URL"), key: f.String("env", "ANTHROPIC_AUTH_TOKEN")}
}

func claudeRoute(d *draft) {
	f := d.main()
	f.set(key("env", "ANTHROPIC_BASE_URL"), d.URL)
	f.set(key("env", "ANTHROPIC_AUTH_TOKEN"), d.Key)
	f.set(key("env", "ANTHROPIC_API_KEY"), "") // or the user's would be sent along
	for _, variable := range claudeModels {
		f.set(key("env", variable), d.Model)
	}
	for _, variable := range claudeCloudsOn(f) {
		f.set(key("env", variable), "0")
	}
	f.foresee(key("model"), d.Model)
}

func claudeRelay(d *draft) {
	f := d.main()
	for _, variable := range claudeCloudsOn(f) {
		d.refuse("%s is set, and the proxy can't pass that login on; unset it, or %s", variable, addProvider)
	}
	d.needUpstream(cmp.Or(claudeTarget(d).url, anthropicURL), d.Upstreams.Anthropic, "anthropic")
	f.set(key("env", "ANTHROPIC_BASE_URL"), d.URL)
	if d.guarded() {
		headers := claudeEnv(f, "ANTHROPIC_CUSTOM_HEADERS") + "\n" + KeyHeader + ": " + d.Key
		f.set(key("env", "ANTHROPIC_CUSTOM_HEADERS"), strings.TrimSpace(headers))
	}
}

func claudeUnroute(d *draft) {
	f := d.main()
	f.revert(key("env", "ANTHROPIC_BASE_URL"))
	f.revert(key("env", "ANTHROPIC_AUTH_TOKEN"))
	if v, _ := f.Get("env", "ANTHROPIC_API_KEY"); v == "" {
		f.revert(key("env", "ANTHROPIC_API_KEY"))
	}
	for _, variable := range claudeModels {
		f.revertModel(key("env", variable))
	}
}

func claudeOverrides(d *draft) {
	for _, variable := range claudeCloudsOn(d.main()) {
		d.note("%s is on, so the base URL is ignored; unset it", variable)
	}
	managed := map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`}
	project := agents.InProject(".claude")
	for _, path := range []string{
		filepath.Join(cmp.Or(managed[runtime.GOOS], "/etc/claude-code"), "managed-settings.json"),
		filepath.Join(project, "settings.local.json"), filepath.Join(project, "settings.json"),
	} {
		doc := peek(path, settings.JSON)
		for _, variable := range slices.Concat([]string{"ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"}, claudeModels, claudeClouds) {
			ours := d.main().String("env", variable)
			if theirs := doc.String("env", variable); theirs != "" && theirs != ours && (ours != "" || slices.Contains(claudeClouds, variable)) {
				d.note("%s sets %s, and wins; remove it there", path, variable)
			}
		}
	}
}
