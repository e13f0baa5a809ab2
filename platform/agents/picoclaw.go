package agents

// PicoClaw's own skills are in its workspace. Every workspace also reads the folder in the home.
var picoclaw = Agent{
	Name: "picoclaw",
	home: func() string { return PathFrom("PICOCLAW_HOME", inUserHome(".picoclaw")) },
}
