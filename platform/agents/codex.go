package agents

// Codex keeps its own skills in .system, which as a dot-entry is never synced.
var codex = Agent{
	Name: "codex",
	// It shows names and paths, and no descriptions.
	Catalog: Catalog{Chars: 20_000, PerSkill: 28, Names: 2},
	home:    func() string { return PathFrom("CODEX_HOME", inUserHome(".codex")) },
}
