package transcript

import (
	"fmt"
	"testing"
)

// claudeRow is a row of session s. Any further members come first, so they win.
func claudeRow(role, message, members string) string {
	return fmt.Sprintf(`{%s"type":%q,"sessionId":"s","timestamp":"2027-01-01T00:00:00Z","message":{"role":%[2]q,%s}}`, members, role, message)
}

func claudeAsks(text, members string) string {
	return claudeRow("user", fmt.Sprintf(`"content":%q`, text), members)
}

func claudeSays(id, text, members string) string {
	return claudeRow("assistant", fmt.Sprintf(`"id":%q,"content":[{"type":"text","text":%q}]`, id, text), members)
}

func TestClaudeResultsFollowAllOfTheirReply(t *testing.T) {
	call := func(id string, output int) string {
		return claudeRow("assistant", fmt.Sprintf(`"id":"m","content":[{"type":"tool_use","id":%q,"name":"Bash","input":{}}],`+
			`"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":%d}`, id, output), "")
	}
	result := func(id string) string {
		return claudeRow("user", fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":%q}]`, id), "")
	}
	got := parse(t, claudeAsks("Go.", ""), call("a", 1), result("a"), claudeAsks("Skill.", ""), call("b", 9), result("b"))
	wantMessages(t, got, `user ["Go."]`, `assistant 321+9 a=Bash({}) b=Bash({})`, `tool a`, `tool b`, `user ["Skill."]`)
}

func TestClaudeRowsThatAreNotThisSessionsTurns(t *testing.T) {
	ask, say := claudeAsks("New?", `"uuid":"1",`), claudeSays("new", "New.", `"uuid":"2",`)
	old := func(members string) []string {
		return []string{claudeAsks("Old?", members), claudeSays("old", "Old.", members)}
	}
	for name, c := range map[string]struct {
		rows   []string
		parent string
	}{
		"written again":      {[]string{ask, say, ask, say}, ""},
		"an inline subagent": {append(append([]string{ask}, old(`"isSidechain":true,`)...), say), ""},
		"a branch":           {append(old(`"forkedFrom":{"sessionId":"p"},`), ask, say), "p"},
		"resumed by copying": {append(old(`"sessionId":"p",`), ask, say), "p"},
	} {
		t.Run(name, func(t *testing.T) {
			got := parse(t, c.rows...)
			wantMessages(t, got, `user ["New?"]`, `assistant ["New."]`)
			if got.ID != "s" || got.Parent != c.parent {
				t.Errorf("got session %q with parent %q", got.ID, got.Parent)
			}
		})
	}
}

func TestClaudeRepliesStayApart(t *testing.T) {
	got := parse(t, claudeAsks("1?", ""), claudeSays("same", "1.", ""), claudeAsks("2?", ""), claudeSays("same", "2.", ""),
		claudeAsks("Summary.", `"isCompactSummary":true,`), claudeSays("same", "3.", `"requestId":"next",`))
	wantMessages(t, got, `user ["1?"]`, `assistant ["1."]`, `user ["2?"]`, `assistant ["2."]`, `system`, `assistant ["3."]`)
}

func TestClaudeSideThreadHasNoMessages(t *testing.T) {
	const members = `"isSidechain":true,"agentId":"aprompt_suggestion-1f",`
	wantMessages(t, parse(t, claudeAsks("Suggest.", members), claudeSays("m", "Run it.", members)))
}
