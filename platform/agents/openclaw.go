package agents

import (
	"os"
	"path/filepath"
)

var openclaw = Agent{
	Name: "openclaw",
	// It lists 135 skills beside its own, whatever their size.
	Catalog: Catalog{Chars: 135 * 300, PerSkill: 300},
	home:    openclawHome,
}

func openclawHome() string {
	name := ".openclaw"
	if profile := os.Getenv("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
		name += "-" + profile
	}
	return PathFrom("OPENCLAW_STATE_DIR", filepath.Join(PathFrom("OPENCLAW_HOME", inUserHome("")), name))
}
