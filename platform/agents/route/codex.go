package route

import (
	"cmp"
	"os"
	"path/filepath"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var codex = agent{
	name:   "codex",
	locate: inHome("config.toml", settings.TOML),
	target: codexTarget, route: codexRoute, relay: codexRelay, offer: codexOffer,
	unroute: codexUnroute, unoffer: codexUnoffer, overrides: codexOverrides,
	usage: "codex --profile skillclaw",
}

const (
	openaiURL    = "https://api.openai.com/v1"
	codexProfile = name + ".config.toml"
)

func codexTarget(d *draft) endpoint {
	f := d.main()
	provider := cmp.Or(f.String("model_provider"), "openai")
	if provider == "openai" {
		return endpoint{provider: provider, url: cmp.Or(f.String("openai_base_url"), os.Getenv("OPENAI_BASE_URL"))}
	}
	return endpoint{provider: provider, url: f.String("model_providers", provider, "base_url")}
}

func codexProvider(d *draft) {
	d.main().set(key("model_providers", name), settings.Table{
		"name": "SkillClaw", "base_url": d.v1(), "wire_api": "responses", "experimental_bearer_token": d.Key,
	})
}

func codexChoose(d *draft, f file) {
	f.set(key("model_provider"), name)
	f.set(key("model"), d.Model)
	if d.main().has("review_model") {
		f.set(key("review_model"), d.Model)
	}
}

func codexRoute(d *draft) {
	codexProvider(d)
	codexChoose(d, d.main())
}

func codexOffer(d *draft) {
	codexProvider(d)
	d.main().remove(key("profiles", name)) // the Python SkillClaw's form, which Codex now refuses
	codexChoose(d, d.beside(codexProfile, settings.TOML))
}

func codexRelay(d *draft) {
	f, to := d.main(), codexTarget(d)
	builtin := to.provider == "openai"
	if ownLogin, _ := f.Get("model_providers", to.provider, "requires_openai_auth"); builtin || ownLogin == true {
		codexNeedAPIKey(d)
		to.url = cmp.Or(to.url, openaiURL)
	}
	if to.url == "" {
		d.refuse("its provider %s has no base_url to change; %s", to.provider, addProvider)
	}
	d.needUpstream(to.url, d.Upstreams.OpenAI, "openai")
	switch {
	case builtin && d.guarded(): // the built-in provider takes no headers
		f.set(key("model_providers", name+"-relay"), settings.Table{
			"name": "OpenAI", "base_url": d.v1(), "wire_api": "responses", "requires_openai_auth": true,
			"http_headers": settings.Table{KeyHeader: d.Key},
		})
		f.set(key("model_provider"), name+"-relay")
	case builtin:
		f.set(key("openai_base_url"), d.v1())
	default:
		f.set(key("model_providers", to.provider, "base_url"), d.v1())
		if d.guarded() {
			f.set(key("model_providers", to.provider, "http_headers", KeyHeader), d.Key)
		}
	}
}

// codexNeedAPIKey refuses a ChatGPT login, which belongs to another server than the API's.
func codexNeedAPIKey(d *draft) {
	f, auth := d.main(), d.beside("auth.json", settings.JSON)
	store := f.String("cli_auth_credentials_store")
	switch mode := cmp.Or(f.String("forced_login_method"), auth.String("auth_mode")); {
	case mode == "api" || mode == "apikey":
	case mode != "" || auth.Table("tokens") != nil:
		d.refuse("it is signed in with ChatGPT, which the proxy can't pass on; run `skillclaw config capture.transcripts true` to record it without the proxy, or %s", addProvider)
	case store == "keyring" || store == "auto":
		d.refuse(`its login is in the keyring, and may be ChatGPT's; set forced_login_method = "api" in %s, or %s`, f.path(), addProvider)
	}
}

func codexUnroute(d *draft) {
	f := d.main()
	f.revert(key("model_provider"))
	f.revertModel(key("model"))
	f.revertModel(key("review_model"))
}

func codexUnoffer(d *draft) {
	f := d.main()
	if f.String("profile") == name {
		f.remove(key("profile"))
	}
	f.remove(key("profiles", name))
	f.remove(key("model_providers", name))
	if profile := d.beside(codexProfile, settings.TOML); profile.String("model_provider") == name {
		profile.remove(key("model_provider"))
		profile.revertModel(key("model"))
	}
}

func codexOverrides(d *draft) {
	f := d.main()
	if profile := f.String("profile"); profile != name && f.has("profiles", profile, "model_provider") {
		d.note("the profile %s in %s has a provider of its own; remove the line that selects it", profile, f.path())
	}
	project := agents.InProject(filepath.Join(".codex", "config.toml"))
	for _, path := range []string{project, "/etc/codex/managed_config.toml"} {
		for _, field := range []string{"model_provider", "model"} {
			if theirs := peek(path, settings.TOML).String(field); theirs != "" && theirs != f.String(field) && d.Model != "" {
				d.note("%s sets %s, and wins; remove it there", path, field)
			}
		}
	}
}
