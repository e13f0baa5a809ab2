package agents

var claude = Agent{
	Name:    "claude",
	Catalog: Catalog{Chars: 23_000, PerSkill: 5, Description: 1536},
	State:   []string{"synced"}, // the skills of the user's claude.ai account and organisation
	home:    func() string { return PathFrom("CLAUDE_CONFIG_DIR", inUserHome(".claude")) },
}
