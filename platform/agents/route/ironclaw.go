package route

import (
	"os"
	"path/filepath"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var ironclaw = agent{
	name:   "ironclaw",
	locate: ironclawConfig,
	target: ironclawTarget, route: ironclawRoute, unroute: ironclawUnroute, overrides: ironclawOverrides,
	restart: "ironclaw service restart",
}

// ironclawKey is the variable that holds the proxy's key, since config.toml may hold none.
const ironclawKey = "SKILLCLAW_PROXY_KEY"

// ironclawConfig is config.toml for the rewritten IronClaw, and .env for the first.
func ironclawConfig(home string) source {
	if dir := agents.PathFrom("IRONCLAW_REBORN_HOME", filepath.Join(home, "reborn")); exists(dir) {
		return source{filepath.Join(dir, "config.toml"), settings.TOML}
	}
	return source{filepath.Join(home, ".env"), settings.Env}
}

func ironclawTarget(d *draft) endpoint {
	f := d.main()
	if d.Main.Format == settings.Env {
		return endpoint{f.String("LLM_BACKEND"), f.String("LLM_BASE_URL"), f.String("LLM_API_KEY")}
	}
	to := endpoint{provider: f.String("llm", "default", "provider_id"), url: f.String("llm", "default", "base_url")}
	if f.String("llm", "default", "api_key_env") == ironclawKey {
		to.provider = name
	}
	return to
}

func ironclawRoute(d *draft) {
	f := d.main()
	if d.Main.Format == settings.Env {
		f.set(key("LLM_BACKEND"), "openai_compatible")
		f.set(key("LLM_BASE_URL"), d.v1())
		f.set(key("LLM_MODEL"), d.Model)
		f.set(key("LLM_API_KEY"), d.Key)
		return
	}
	if d.guarded() && os.Getenv(ironclawKey) != d.Key {
		d.refuse("it takes keys only from its environment; set %s to proxy.api_key for its service and for SkillClaw", ironclawKey)
	}
	f.set(key("llm", "default", "provider_id"), "openai_compatible")
	f.set(key("llm", "default", "base_url"), d.v1())
	f.set(key("llm", "default", "model"), d.Model)
	f.set(key("llm", "default", "api_key_env"), ironclawKey) // even if unset, so that the user's key is not sent
}

func ironclawUnroute(d *draft) {
	f := d.main()
	if d.Main.Format == settings.TOML {
		f.revert(key("llm", "default"))
		return
	}
	for _, variable := range []string{"LLM_BACKEND", "LLM_BASE_URL", "LLM_MODEL", "LLM_API_KEY"} {
		f.revert(key(variable))
	}
}

func ironclawOverrides(d *draft) {
	if d.Main.Format == settings.Env {
		d.noteVariables("LLM_BACKEND", "LLM_BASE_URL", "LLM_MODEL", "LLM_API_KEY")
	}
}
