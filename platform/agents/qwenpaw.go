package agents

import "path/filepath"

// QwenPaw keeps skill.json, its list of enabled skills, beside the folder.
var qwenpaw = Agent{
	Name: "qwenpaw",
	home: func() string { // it was once CoPaw, and still prefers that home
		return PathFrom("QWENPAW_WORKING_DIR", PathFrom("COPAW_WORKING_DIR", firstDir(inUserHome(".copaw"), inUserHome(".qwenpaw"))))
	},
	folder: func(home string) string { return filepath.Join(home, "workspaces", "default", "skills") },
}
