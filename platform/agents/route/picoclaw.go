package route

import (
	"path/filepath"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var picoclaw = agent{
	name: "picoclaw",
	locate: func(home string) source {
		return source{agents.PathFrom("PICOCLAW_CONFIG", filepath.Join(home, "config.json")), settings.JSON}
	},
	target: picoclawTarget, route: picoclawRoute, offer: picoclawOffer,
	unroute:   func(d *draft) { d.main().revert(picoclawDefault) },
	unoffer:   func(d *draft) { d.main().remove(picoclawEntry(name)) },
	overrides: func(d *draft) { d.noteVariables("PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME") },
	usage:     "picoclaw agent --model skillclaw",
	restart:   "picoclaw gateway",
}

var picoclawDefault = key("agents", "defaults", "model_name")

func picoclawEntry(model string) settings.Key {
	return key("model_list", settings.Item("model_name", model))
}

func picoclawTarget(d *draft) endpoint {
	f := d.main()
	model := f.String(picoclawDefault...)
	return endpoint{provider: model, url: f.String(append(picoclawEntry(model), "api_base")...)}
}

func picoclawOffer(d *draft) {
	f := d.main()
	entry := settings.Table{"model_name": name, "model": "openai/" + d.Model, "api_base": d.v1()}
	if f.number("version") >= 2 {
		entry["api_keys"], entry["enabled"] = []any{d.Key}, true
	} else {
		entry["api_key"] = d.Key
	}
	f.set(picoclawEntry(name), entry)
}

func picoclawRoute(d *draft) {
	picoclawOffer(d)
	d.main().set(picoclawDefault, name)
}
