package agents

// NemoClaw's skills are inside its sandbox, out of the host's reach.
var nemoclaw = Agent{
	Name:   "nemoclaw",
	home:   func() string { return inUserHome(".nemoclaw") },
	folder: func(string) string { return "" },
}
