//go:build agents && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

// An agent is a real one, installed on a test's machine.
type agent struct {
	name   string
	skills rig.Dir
	// own names files that its first start writes among the skills.
	own []string
	// point writes settings by which it uses the model at url.
	point func(url string)
	// command takes a prompt as its last argument, does that, and prints the last reply.
	command []string
}

// newMachine returns a machine with every agent installed and never yet run.
func newMachine(t *testing.T) (*rig.Machine, []agent) {
	t.Helper()
	rig.NeedLoopbackOnly(t)
	dir := os.Getenv("SKILLCLAW_TEST_AGENTS")
	if dir == "" {
		rig.Missing(t, "SKILLCLAW_TEST_AGENTS is not set")
	}
	m := rig.NewMachine(t, "ana", "claude", "codex", "hermes")
	m.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	return m, []agent{claude(m), codex(m), hermes(t, m)}
}

// run has the agent take one turn, and returns what it sent to the model.
func (a agent) run(t *testing.T, m *rig.Machine) []model.Request {
	t.Helper()
	server := model.Start(t)
	a.point(server.URL)
	a.ask(t, m, "Hello", model.Answer)
	return server.Requests()
}

// ask gives the agent a prompt, and requires that it ends with the answer.
func (a agent) ask(t *testing.T, m *rig.Machine, prompt, answer string) {
	t.Helper()
	result := m.Exec("sh", append(inProject(m, a.command...), prompt)...)
	rig.Check(t, result.Err)
	if lines := strings.Split(strings.TrimSpace(result.Stdout), "\n"); lines[len(lines)-1] != answer {
		t.Fatalf("%s did not give the model's answer:\n%s", a.name, result)
	}
}

// inProject returns the arguments for sh, whose search for a command uses the machine's PATH.
// Run in the home, an agent would find its folder as a project's too.
func inProject(m *rig.Machine, command ...string) []string {
	return append([]string{"-ec", `cd "$0"; exec "$@"`, m.Home.Mkdir("project").Path}, command...)
}

// wantOwnFiles requires that the agent's first start left its files in the folder.
func (a agent) wantOwnFiles(t *testing.T) {
	t.Helper()
	for _, file := range a.own {
		if _, err := os.Stat(a.skills.Join(file)); err != nil {
			t.Errorf("%s lacks a file of its own: %v", a.name, err)
		}
	}
}

// lists reports whether a skill has a line in the catalog of any request.
func lists(requests []model.Request, skill string) bool {
	return slices.ContainsFunc(requests, func(r model.Request) bool {
		return strings.Contains(r.Body, "- "+skill+":")
	})
}

func claude(m *rig.Machine) agent {
	m.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
	return agent{
		name:   "claude",
		skills: m.Claude,
		point: func(url string) {
			m.Home.Write(".claude/settings.json", fmt.Sprintf(`{"env": {"ANTHROPIC_BASE_URL": %q, "ANTHROPIC_API_KEY": "made-up"}}`, url))
		},
		command: []string{"claude", "--allowedTools", "Bash Skill Agent", "-p"},
	}
}

const codexConfig = `model_provider = "fake"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.fake]
name = "fake"
base_url = "%s/v1"
env_key = "FAKE_API_KEY"
wire_api = "responses"
`

func codex(m *rig.Machine) agent {
	return agent{
		name:    "codex",
		skills:  m.Codex,
		own:     []string{".system/skill-creator/SKILL.md"},
		point:   func(url string) { m.Home.Write(".codex/config.toml", fmt.Sprintf(codexConfig, url)) },
		command: []string{"env", "FAKE_API_KEY=made-up", "codex", "exec", "--skip-git-repo-check"},
	}
}

const hermesConfig = `model:
  provider: custom
  base_url: %s/v1
  api_key: made-up
  default: fake
security: # both would try to download programs
  allow_lazy_installs: false
  tirith_enabled: false
`

func hermes(t *testing.T, m *rig.Machine) agent {
	t.Helper()
	m.Setenv("HERMES_BUNDLED_SKILLS", hermesBundle(t).Path)
	return agent{
		name:    "hermes",
		skills:  m.Hermes,
		own:     []string{".bundled_manifest", "tools/DESCRIPTION.md", "tools/bundled-0/SKILL.md", "tools/deep/short/SKILL.md"},
		point:   func(url string) { m.Home.Write(".hermes/config.yaml", fmt.Sprintf(hermesConfig, url)) },
		command: []string{"hermes", "chat", "-Q", "-q"},
	}
}

// hermesBundle makes skills for Hermes to seed its folder with, since its Python
// package ships none. There are many, because Hermes writes the manifest that
// marks them as its own only after copying the last.
func hermesBundle(t *testing.T) rig.Dir {
	t.Helper()
	bundle := rig.TempDir(t)
	bundle.Write("tools/DESCRIPTION.md", "---\ndescription: Bundled tools.\n---\n")
	for i := range 80 {
		folder := fmt.Sprintf("tools/bundled-%d", i)
		bundle.Add(folder)
		for j := range 5 {
			bundle.Write(fmt.Sprintf("%s/references/%d.md", folder, j), folder)
		}
	}
	// The manifest knows this one by the name in its front matter, not by its folder.
	bundle.Write("tools/deep/short/SKILL.md", rig.Skill("bundled-long-name"))
	return bundle
}
