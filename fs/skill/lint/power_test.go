package lint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
)

type files map[string]string

func (f files) tree() (skill.Tree, skill.Contents) {
	var list []skill.File
	content := skill.Contents{}
	for path, text := range f {
		hash := skill.Sum([]byte(text))
		content[hash] = []byte(text)
		list = append(list, skill.File{Path: path, Hash: hash, Size: int64(len(text))})
	}
	return skill.NewTree(list), content
}

// doc is a skill whose extra fields start at line 4.
func doc(fields, body string) files {
	return files{"SKILL.md": "---\nname: demo\ndescription: Shows a thing.\n" + fields + "---\n" + body}
}

func (f files) with(path, text string) files {
	f[path] = text
	return f
}

func powers(t *testing.T, f files) (found []string) {
	t.Helper()
	list, err := lint.Powers(f.tree())
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range list {
		found = append(found, p.Kind+": "+p.Text)
	}
	return found
}

func TestPowersAreTheSameInEverySpelling(t *testing.T) {
	for want, spellings := range map[string][]files{
		"": {
			doc("", "Use React hooks! `useState` is one. Errors: `#REF!`, `#N/A`.\nhooks: none\n"),
			doc("hooks:\nallowed-tools: []\nmetadata:\n  hooks: react\n", ""),
			doc("", "").with("notes.md", "!`date`").with("hooks/hooks.json", "{}"),
		},
		"a tool permission: Read|a tool permission: Bash(git add:*)": {
			doc("allowed-tools: Read, Bash(git add:*)\n", ""),
			doc("'allowed-tools': Read Bash(git add:*)\n", ""),
			doc("allowed-tools:\n  - Read\n  - \"Bash(git add:*)\"\nwhen: Use when: asked\n", ""),
			doc("x: &t [Read, 'Bash(git add:*)']\n\"\\x61llowed-tools\": *t\n", ""),
			doc("x: &m {allowed-tools: 'Read,Bash(git add:*)'}\n<<: *m\n", ""),
		},
		`a hook: Stop: {"hooks": [{"command": "make", "type": "command"}]}`: {
			doc("hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: make\n", ""),
			doc("? hooks\n: {Stop: [{hooks: [{command: 'make', type: \"command\"}]}]}\n", "More."),
		},
		"a command that runs on load: git status": {
			doc("", "Now: !`git status`"),
			doc("", "```!\ngit status\n```\n"),
			doc("", "now=!`git status`"),
			doc("", "!`\ngit status`"),
			doc("", "").with("inner/SKILL.md", "!`git status`"),
		},
		"a credential that is handed over: TOKEN": {
			doc("required_environment_variables: [TOKEN]\n", ""),
			doc("prerequisites:\n  env_vars: TOKEN\n", ""),
		},
		"a dependency that is installed: left-pad": {doc("deps: [left-pad]\n", "")},
		`a tool server: {"type": "mcp"}`:           {doc("", "").with("agents/openai.yaml", "dependencies:\n  tools:\n  - type: mcp\n")},
	} {
		for _, f := range spellings {
			if got := strings.Join(powers(t, f), "|"); got != want {
				t.Errorf("%q\n got %s\nwant %s", f, got, want)
			}
		}
	}
}

func TestPowerChangesWithTheFileThatRuns(t *testing.T) {
	for path, f := range map[string]files{
		"scripts/go.sh":    doc("", "!`sh ${CLAUDE_SKILL_DIR}/scripts/go.sh`"),
		"hooks/hooks.json": doc("", "").with(".claude-plugin/plugin.json", "{}"),
	} {
		if before := powers(t, f.with(path, "1")); slices.Equal(before, powers(t, f.with(path, "2"))) {
			t.Errorf("%s changed, and the powers are still %q", path, before)
		}
	}
}

func TestDoubtfulFrontMatterIsAPower(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, fields := range []string{"hooks: {Stop: [\n", laughs + "hooks: *a60\n", "hooks: &h {Stop: *h}\n", "x: \"\nhooks: y\n\"\n"} {
		if got := powers(t, doc(fields, "")); len(got) != 1 || !strings.Contains(got[0], "read differently") {
			t.Errorf("%.40q gave %.80q", fields, got)
		}
	}
}
