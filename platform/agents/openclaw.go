package agents

import (
	"os"
	"path/filepath"
)

var openclaw = Agent{Name: "openclaw", home: openclawHome}

func openclawHome() string {
	name := ".openclaw"
	if profile := os.Getenv("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
		name += "-" + profile
	}
	return PathFrom("OPENCLAW_STATE_DIR", filepath.Join(PathFrom("OPENCLAW_HOME", inUserHome("")), name))
}
