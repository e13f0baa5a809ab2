package agents

import "path/filepath"

// opencode follows the XDG layout on every system.
var opencode = Agent{
	Name: "opencode",
	home: func() string {
		return PathFrom("OPENCODE_CONFIG_DIR", filepath.Join(PathFrom("XDG_CONFIG_HOME", inUserHome(".config")), "opencode"))
	},
}
