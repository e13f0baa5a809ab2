package agents

var claude = Agent{
	Name:  "claude",
	State: []string{"synced"}, // the skills of the user's claude.ai account and organisation
	home:  func() string { return PathFrom("CLAUDE_CONFIG_DIR", inUserHome(".claude")) },
}
