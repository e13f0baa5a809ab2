package agents

// Codex keeps its own skills in .system, which as a dot-entry is never synced.
var codex = Agent{
	Name: "codex",
	home: func() string { return PathFrom("CODEX_HOME", inUserHome(".codex")) },
}
