package runner

import (
	"context"

	"skillclaw/proxy/session"
	"skillclaw/proxy/wire"
)

// Agents names those that a Runner can run.
var Agents = []string{"hermes", "claude", "codex", "copilot", "opencode"}

var known = map[string]agent{"hermes": hermes, "claude": claude, "codex": codex, "copilot": copilot, "opencode": opencode}

// With this header, SkillClaw's proxy neither records a request nor adds skills to it.
const sideHeader, sideValue = "X-Turn-Type", "side"

// An agent is how one kind of agent is run.
type agent struct {
	install      string // the command that installs it
	skills       string // its folder in the private home
	providerFrom string // set if a Runner can't choose the provider
	countsTurns  bool   // it stops at MaxTurns by itself
	// prepare gives the private home the user's model and login, and returns the arguments.
	prepare func(context.Context, *stage) []string
	// read returns what the agent has done so far.
	read func(*stage) record
}

// A record is what an agent wrote down of a run.
type record struct {
	threads  [][]wire.Message // the main conversation, then those of subagents
	usage    session.Usage    // set if the messages don't have it
	costUSD  float64
	cut      bool   // it says that it stopped at the limit
	failure  string // it says that the run failed, whatever its exit code
	retrying string // why its latest request to the model failed
	err      error  // some of the record can't be read
}
