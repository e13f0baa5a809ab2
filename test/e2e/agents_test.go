//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"testing"

	"skillclaw/test/rig"
)

// wantServed compares the served folders, as each one's agent by path.
func wantServed(t *testing.T, m *rig.Machine, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, folder := range m.Status().Folders {
		got[folder.Path] = folder.Agent
	}
	if !maps.Equal(got, want) {
		t.Fatalf("serving %v, want %v", got, want)
	}
}

func TestInstalledAgentsAreFound(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude")
		m.Home.Mkdir(".codex") // with no skills folder yet
		text := m.Claude.Add("deploy")

		m.Mount(mode)
		wantServed(t, m, map[string]string{m.Claude.Path: "claude", m.Codex.Path: "codex"})
		m.Codex.Want("deploy/SKILL.md", text)
		m.Home.WantNo(".hermes")
		wantNames(t, "Claude Code's home", m.Home.Sub(".claude").Names(), "skills")
	})
}

func TestAgentsHomeVariablesAreHonoured(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex", "hermes")
		want := map[string]string{}
		for agent, variable := range map[string]string{"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "hermes": "HERMES_HOME"} {
			home := m.Home.Mkdir("moved/" + agent)
			home.Add("skills/from-" + agent)
			m.Setenv(variable, home.Path)
			want[home.Join("skills")] = agent
		}

		m.Mount(mode)
		wantServed(t, m, want)
		wantCatalog(t, m.Home.Sub("moved/codex/skills"), "from-claude", "from-codex", "from-hermes")
		wantCatalog(t, m.Claude)
	})
}

func TestWithNoAgentTheLibraryHasAFolderOfItsOwn(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann")
		m.Mount(mode)
		wantServed(t, m, map[string]string{m.State.Join("skills"): ""})
		m.State.Add("skills/deploy")
		m.Sync()
		wantLibrary(t, m, "deploy")
	})
}

func TestNamedFoldersAndAgentsAreTheOnlyOnesServed(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		project := m.Home.Mkdir("project/skills")
		text := project.Add("deploy")

		m.Mount(mode, "project/skills", "--agent", "codex")
		wantServed(t, m, map[string]string{project.Path: "", m.Codex.Path: "codex"})
		m.Codex.Want("deploy/SKILL.md", text)
		wantCatalog(t, m.Claude)
	})
}

func TestConfiguredFoldersReplaceDiscovery(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude")
		flat, nested := m.Home.Mkdir("flat"), m.Home.Mkdir("nested")
		text := nested.Add("ops/deploy")
		m.State.Write("config.yaml", fmt.Sprintf("mount:\n  folders:\n    - path: %s\n    - path: %s\n      agent: hermes\n", flat.Path, nested.Path))

		m.Mount(mode)
		wantServed(t, m, map[string]string{flat.Path: "", nested.Path: "hermes"})
		flat.Want("deploy/SKILL.md", text)
	})
}

func TestCodexKeepsItsSystemSkillsToItself(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		m.Codex.Add(".system/skill-creator")
		m.Mount(mode)

		m.Codex.Remove(".system")
		m.Codex.Add(".system/skill-installer")
		m.Codex.Write(".system/.codex-system-skills.marker", "2\n")
		system := m.Codex.Snapshot()

		m.Sync()
		m.Codex.WantTree(system)
		m.Claude.WantTree(nil)
		wantLibrary(t, m)
		wantCalm(t, m)
	})
}
