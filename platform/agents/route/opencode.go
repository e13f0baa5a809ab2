package route

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var opencode = agent{
	name:   "opencode",
	locate: opencodeConfig,
	target: opencodeTarget, route: opencodeRoute, relay: opencodeRelay, offer: opencodeOffer,
	unroute: opencodeUnroute, overrides: opencodeOverrides,
	unoffer: func(d *draft) { d.main().remove(key("provider", name)) },
	usage:   "opencode -m skillclaw/MODEL",
}

// opencodeConfig is the file that wins when opencode merges its own.
func opencodeConfig(home string) source {
	path := filepath.Join(home, "opencode.json")
	if exists(path + "c") {
		path += "c"
	}
	return source{path, settings.JSONC}
}

// opencodeString reads a key from the merged files.
func opencodeString(d *draft, key ...string) string {
	value := d.main().String(key...)
	for _, file := range []string{"opencode.json", "config.json"} {
		value = cmp.Or(value, peek(filepath.Join(filepath.Dir(d.Main.Path), file), settings.JSONC).String(key...))
	}
	return value
}

func opencodeTarget(d *draft) endpoint {
	provider, _, _ := strings.Cut(opencodeString(d, "model"), "/")
	return endpoint{provider: provider, url: opencodeString(d, "provider", provider, "options", "baseURL")}
}

func opencodeOffer(d *draft) {
	f := d.main()
	if !f.edit.Before.Exists {
		f.set(key("$schema"), "https://opencode.ai/config.json") // or opencode would add it, and the file would stay
	}
	f.set(key("provider", name), settings.Table{
		"npm": "@ai-sdk/openai-compatible", "name": "SkillClaw",
		"options": settings.Table{"baseURL": d.v1(), "apiKey": d.Key},
		"models":  settings.Table{d.Model: settings.Table{"name": d.Model}},
	})
	allowed, _ := f.Get("enabled_providers")
	if list, ok := allowed.([]any); ok && !slices.Contains(list, any(name)) {
		d.refuse("enabled_providers in %s shuts the proxy out; add %q to it", f.path(), name)
	}
}

func opencodeRoute(d *draft) {
	opencodeOffer(d)
	f := d.main()
	f.set(key("model"), name+"/"+d.Model)
	if opencodeString(d, "small_model") != "" {
		f.set(key("small_model"), name+"/"+d.Model)
	}
}

func opencodeRelay(d *draft) {
	f, to := d.main(), opencodeTarget(d)
	user, _ := os.UserHomeDir()
	data := agents.PathFrom("XDG_DATA_HOME", filepath.Join(user, ".local", "share"))
	switch auth := peek(filepath.Join(data, "opencode", "auth.json"), settings.JSON); {
	case auth.String(to.provider, "type") == "oauth":
		d.refuse("it is signed in to %s with a subscription, which the proxy can't pass on; %s", to.provider, addProvider)
	case to.provider == "anthropic":
		base := cmp.Or(to.url, os.Getenv("ANTHROPIC_BASE_URL"), anthropicURL)
		d.needUpstream(strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1"), d.Upstreams.Anthropic, "anthropic")
	case to.provider == "openai":
		d.needUpstream(cmp.Or(to.url, os.Getenv("OPENAI_BASE_URL"), openaiURL), d.Upstreams.OpenAI, "openai")
	case to.url != "" && opencodeString(d, "provider", to.provider, "npm") == "@ai-sdk/openai-compatible":
		d.needUpstream(to.url, d.Upstreams.OpenAI, "openai")
	default:
		d.refuse("it keeps its own login only if model in %s names one of anthropic, openai or an OpenAI-compatible provider; set it, or %s", f.path(), addProvider)
	}
	f.set(key("provider", to.provider, "options", "baseURL"), d.v1())
	if d.guarded() {
		f.set(key("provider", to.provider, "options", "headers", KeyHeader), d.Key)
	}
}

func opencodeUnroute(d *draft) {
	d.main().revertModel(key("model"))
	d.main().revertModel(key("small_model"))
}

func opencodeOverrides(d *draft) {
	d.noteVariables("OPENCODE_CONFIG_CONTENT")
	f := d.main()
	project := agents.InProject("opencode.json")
	for _, path := range []string{agents.PathFrom("OPENCODE_CONFIG", ""), project, project + "c"} {
		if model := peek(path, settings.JSONC).String("model"); model != "" && model != opencodeString(d, "model") {
			d.note("%s sets model, and wins; remove it there", path)
		}
	}
	d.noteOwnModels(f, key("agent"), key("model"))
}
