package route

import (
	"cmp"
	"path/filepath"
	"strings"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

// OpenClaw's gateway watches its settings, so it needs no restart.
var openclaw = agent{
	name: "openclaw",
	locate: func(home string) source {
		return source{agents.PathFrom("OPENCLAW_CONFIG_PATH", filepath.Join(home, "openclaw.json")), settings.JSON5}
	},
	target: openclawTarget, route: openclawRoute, offer: openclawOffer, overrides: openclawOverrides,
	unroute: func(d *draft) { d.main().revertModel(openclawModel(d)) },
	unoffer: func(d *draft) { d.main().remove(key("models", "providers", name)) },
	usage:   "/model skillclaw/MODEL",
}

// openclawModel is the key of the default model, which may stand alone or beside its fallbacks.
func openclawModel(d *draft) settings.Key {
	model := key("agents", "defaults", "model")
	if d.main().String(model...) != "" {
		return model
	}
	return append(model, "primary")
}

func openclawTarget(d *draft) endpoint {
	f := d.main()
	provider, _, _ := strings.Cut(f.String(openclawModel(d)...), "/")
	return endpoint{provider: provider, url: f.String("models", "providers", provider, "baseUrl")}
}

func openclawOffer(d *draft) {
	d.main().set(key("models", "providers", name), settings.Table{
		"api": "openai-completions", "baseUrl": d.v1(), "apiKey": d.Key,
		"models": []any{settings.Table{"id": d.Model, "name": d.Model}},
	})
}

func openclawRoute(d *draft) {
	openclawOffer(d)
	d.main().set(openclawModel(d), name+"/"+d.Model)
}

func openclawOverrides(d *draft) {
	f := d.main()
	d.noteOwnModels(f, key("agents", "entries"), key("model"))
	d.noteOwnModels(f, key("agents", "entries"), key("model", "primary"))
	model := cmp.Or(f.String("agents", "defaults", "subagents", "model"), f.String("agents", "defaults", "subagents", "model", "primary"))
	if model != "" && !d.isModel(model) {
		d.note("agents.defaults.subagents in %s has a model of its own; remove it if that work should be recorded", f.path())
	}
}
