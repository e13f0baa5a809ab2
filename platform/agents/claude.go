package agents

var claude = Agent{
	Name: "claude",
	// Its default model gets 30,000, of which its own skills take 6,400. The rest is for plugins and projects.
	Catalog: Catalog{Chars: 22_000, PerSkill: 5, Names: 1, Description: 1536},
	State:   []string{"synced"}, // the skills of the user's claude.ai account and organisation
	home:    func() string { return PathFrom("CLAUDE_CONFIG_DIR", inUserHome(".claude")) },
}
