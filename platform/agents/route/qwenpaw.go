package route

import (
	"path/filepath"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var qwenpaw = agent{
	name: "qwenpaw",
	locate: func(home string) source {
		secrets := agents.PathFrom("QWENPAW_SECRET_DIR", agents.PathFrom("COPAW_SECRET_DIR", home+".secret"))
		return source{filepath.Join(secrets, "providers", "active_model.json"), settings.JSON}
	},
	target: qwenpawTarget, route: qwenpawRoute, offer: qwenpawOffer, unroute: qwenpawUnroute,
	unoffer: func(d *draft) { qwenpawProvider(d).remove(key("id")) },
	usage:   "choose SkillClaw under Models in its console",
	restart: "qwenpaw app",
}

// qwenpawLocal is the built-in provider that the Python SkillClaw takes over.
const qwenpawLocal = "qwenpaw-local"

func qwenpawProvider(d *draft) file {
	f := d.beside(filepath.Join("custom", name+".json"), settings.JSON)
	f.edit.Whole = true
	return f
}

// qwenpawAgent is the default agent's settings, in which a model wins over the global one.
func qwenpawAgent(d *draft) file {
	return d.open(filepath.Join(d.Home, "workspaces", "default", "agent.json"), settings.JSON)
}

func qwenpawTarget(d *draft) endpoint {
	provider := d.main().String("provider_id")
	if own := qwenpawAgent(d).String("active_model", "provider_id"); own != "" {
		provider = own
	}
	for _, kind := range []string{"custom", "builtin"} {
		if doc := peek(filepath.Join(filepath.Dir(d.Main.Path), kind, provider+".json"), settings.JSON); doc.String("id") != "" {
			return endpoint{provider, doc.String("base_url"), doc.String("api_key")}
		}
	}
	return endpoint{provider: provider}
}

func qwenpawOffer(d *draft) {
	f := qwenpawProvider(d)
	f.set(key("id"), name)
	f.set(key("name"), "SkillClaw")
	f.set(key("base_url"), d.v1())
	f.set(key("api_key"), d.Key)
	f.set(key("chat_model"), "OpenAIChatModel")
	f.set(key("is_custom"), true)
	f.set(key("extra_models"), []any{settings.Table{"id": d.Model, "name": d.Model}})
}

func qwenpawRoute(d *draft) {
	qwenpawOffer(d)
	d.main().set(key("provider_id"), name)
	d.main().set(key("model"), d.Model)
	if f := qwenpawAgent(d); f.String("active_model", "provider_id") != "" {
		f.set(key("active_model", "provider_id"), name)
		f.set(key("active_model", "model"), d.Model)
	}
}

func qwenpawUnroute(d *draft) {
	if f := d.main(); d.isModel(f.String("model")) {
		f.edit.Whole = true
		f.remove(key("model"))
	}
	if f := qwenpawAgent(d); d.isModel(f.String("active_model", "model")) {
		f.remove(key("active_model"))
	}
	if f := d.open(filepath.Join(d.Home, "config.json"), settings.JSON); d.isModel(f.String("models", "default", "model")) {
		f.remove(key("models", "default"))
	}
	if f := d.beside(filepath.Join("builtin", qwenpawLocal+".json"), settings.JSON); d.isAt(f.String("base_url")) {
		f.set(key("base_url"), "")
		f.set(key("api_key"), "")
		f.remove(key("extra_models", settings.Item("id", "skillclaw-model")))
	}
}
