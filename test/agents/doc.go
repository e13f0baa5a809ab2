// Package agents checks that the real Claude Code, Codex and Hermes list the
// skills that we serve, and that what they do is recorded, through the proxy and
// from their transcripts. It also runs tasks with them, and with Copilot CLI and
// opencode. They talk to a fake model, on a network with no way out.
//
// The tests need vim, and root for that network. `make test-agents` does this:
//
//	test/agents/install.sh DIR
//	SKILLCLAW_TEST_AGENTS=DIR go test -tags agents ./test/agents
//
// DIR must be absolute.
package agents
