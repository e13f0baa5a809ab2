//go:build linux

package e2e

import (
	"testing"

	"skillclaw/test/rig"
)

func TestEveryAgentsFolderIsFound(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	text := m.Claude.Add("deploy")
	m.Home.Write(".config/systemd/user/nanoclaw-v2-ab.service", "[Service]\nWorkingDirectory=%h/src/bot\n")
	m.Home.Add("src/bot/container/skills/welcome")        // NanoClaw's own
	m.Home.Add(".qwenpaw/workspaces/default/skills/cron") // and QwenPaw's
	m.Home.Mkdir(".nemoclaw")
	m.Setenv("PICOCLAW_HOME", "~/pico")
	want := map[string]string{m.Claude.Path: "claude"}
	folders := map[string]string{
		"openclaw": ".openclaw", "opencode": ".config/opencode", "qwenpaw": ".qwenpaw/workspaces/default", "ironclaw": ".ironclaw",
		"picoclaw": "pico", "zeroclaw": ".zeroclaw/agents/ops/workspace", "nanoclaw": "src/bot/container",
	}
	for agent, dir := range folders {
		want[m.Home.Mkdir(dir).Join("skills")] = agent
	}

	m.Mount(rig.Plain)
	wantServed(t, m, want)
	wantLibrary(t, m, "deploy")
	for _, dir := range folders {
		m.Home.Want(dir+"/skills/deploy/SKILL.md", text)
	}
	wantText(t, m.Fail("mount", "--agent", "nemoclaw"), "sandbox")
}

func TestThePythonClientsSkillsAreTakenIn(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{nil, {"--agent", "hermes"}} {
		m := rig.NewMachine(t, "ann", "hermes")
		text := m.State.Add("skills/deploy")
		m.Mount(rig.Plain, args...)
		m.Hermes.Want("deploy/SKILL.md", text)
	}
}
