package agents

import (
	"path/filepath"
	"slices"
)

var zeroclaw = Agent{
	Name:   "zeroclaw",
	home:   func() string { return PathFrom("ZEROCLAW_CONFIG_DIR", inUserHome(".zeroclaw")) },
	folder: zeroclawFolder,
}

// zeroclawFolder is in the workspace of the agent "default", else of the first agent, else in an older version's only one.
func zeroclawFolder(home string) string {
	usual := filepath.Join(home, "agents", "default", "workspace")
	others := matches(filepath.Join(home, "agents"), "*", "workspace")
	return filepath.Join(firstDir(slices.Concat([]string{usual}, others, []string{filepath.Join(home, "workspace"), usual})...), "skills")
}
