package transcript

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func codexRow(kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":"2027-01-01T00:00:00Z","type":%q,"payload":{%s}}`, kind, payload)
}

func codexText(role, text string) string {
	return codexRow("response_item", fmt.Sprintf(`"type":"message","role":%q,"content":[{"text":%q}]`, role, text))
}

var codexMeta = codexRow("session_meta", `"id":"t"`)

func TestOlderRolloutsReadTheSame(t *testing.T) {
	newer := regexp.MustCompile(`(?m)^.*"token_usage_record".*\n|,"subagent_history_start_ordinal":\d+|,"metadata":\{"compaction_output":true\}`)
	for _, pattern := range []string{"codex/*49-01-*", "codex/*49-02-*", "codex/*49-04-*"} {
		rollout := content(t, sample(t, pattern))
		wantText(t, describe(parse(t, newer.ReplaceAllString(rollout, ""))), describe(parse(t, rollout)))
	}
}

func TestCodexForkWithoutTurnIDsGoesByTime(t *testing.T) {
	later := strings.NewReplacer("00:00:00Z", "00:00:09Z").Replace
	got := parse(t, codexRow("session_meta", `"id":"t","forked_from_id":"p"`), codexRow("session_meta", `"id":"p"`),
		codexText("user", "Old?"), codexText("assistant", "Old."), later(codexText("user", "New?")))
	wantMessages(t, got, `user ["New?"]`)
	if got.ID != "t" || got.Parent != "p" {
		t.Errorf("got thread %q with parent %q", got.ID, got.Parent)
	}
}

func TestCodexExitCodesFindTheirCalls(t *testing.T) {
	script := func(id, source string) string {
		return codexRow("response_item", fmt.Sprintf(`"type":"custom_tool_call","name":"exec","call_id":%q,"input":%q`, id, source))
	}
	output := func(id string) string {
		return codexRow("response_item", fmt.Sprintf(`"type":"custom_tool_call_output","call_id":%q`, id))
	}
	ran := func(id, command string, code int) string {
		return codexRow("event_msg", fmt.Sprintf(`"type":"item_completed","item":{"type":"CommandExecution","id":%q,"command":["sh",%q],"exit_code":%d}`, id, command, code))
	}
	got := parse(t, codexMeta,
		script("a", `run(x)`), script("b", `run("make"); run("ls")`), script("c", ``), script("d", ``),
		ran("exec-1", "make", 2), ran("exec-2", "computed", 0), ran("exec-3", "ls", 0),
		output("a"), output("b"), output("c"), output("d"),
		ran("exec-4", "outlived its script", 1), codexRow("event_msg", `"type":"exec_command_end","call_id":"d","exit_code":7`))
	wantText(t, outline(got.Messages[4:]...), "tool a exit=0\ntool b failed exit=2\ntool c\ntool d failed exit=7")
}

func TestCodexKeepsAReplyThatRemoteCompactionFollows(t *testing.T) {
	got := parse(t, codexMeta, codexText("assistant", "One."), codexRow("compacted", `"message":""`), codexText("assistant", "Two."))
	wantMessages(t, got, `assistant ["One."]`, `system`, `assistant ["Two."]`)
}

func TestCodexSideThreadsHaveNoMessages(t *testing.T) {
	for meta, want := range map[string]int{
		`"thread_source":"thread_title"`:               0,
		`"source":{"internal":"memory_consolidation"}`: 0,
		`"source":{"subagent":{"other":"guardian"}}`:   0,
		`"source":{"subagent":"compact"}`:              0,
		`"source":{"subagent":"review"}`:               1,
		`"thread_source":"automation"`:                 1,
	} {
		if got := parse(t, codexRow("session_meta", `"id":"t",`+meta), codexText("user", "Hi.")); len(got.Messages) != want {
			t.Errorf("a thread with %s has %d messages, want %d", meta, len(got.Messages), want)
		}
	}
}
