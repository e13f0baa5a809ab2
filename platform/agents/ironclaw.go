package agents

// IronClaw keeps what it installs from its registry apart, in installed_skills.
var ironclaw = Agent{
	Name: "ironclaw",
	home: func() string { return PathFrom("IRONCLAW_BASE_DIR", inUserHome(".ironclaw")) },
}
