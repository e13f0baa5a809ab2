package transcript

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skillclaw/proxy/wire"
)

// hermesSession is a row of Hermes's table of sessions, with its rows of messages.
// Its database and its exports have the same columns, and any of them may be missing.
type hermesSession struct {
	row
	messages []hermesMessage
}

type hermesMessage struct {
	wire.Message
	compacted bool // a summary stood just before it
}

// addMessage reads a row of the table of messages, which is a chat message with more columns.
func (s *hermesSession) addMessage(message gjson.Result) {
	m := detached(wire.Chat.Read(message)[0])
	m.Time = unixTime(message.Get("timestamp").Float())
	var summarized bool
	if m.Role != wire.Tool {
		m.Text, summarized = withoutSummary(m.Text)
	}
	if summarized || !isHermesOwn(m) {
		s.messages = append(s.messages, hermesMessage{m, summarized})
	}
}

// isHermesOwn reports whether Hermes made a message up, to keep its history well formed.
func isHermesOwn(m wire.Message) bool {
	switch text := textOf(m); m.Role {
	case wire.Assistant:
		return len(m.Calls) == 0 && (text == "(empty)" || hasPrefix(text, "Operation interrupted",
			"I apologize, but I encountered repeated errors:", "I apologize, but I encountered an error while processing the model response:"))
	case wire.User:
		return strings.HasPrefix(text, "[Your active task list was preserved across context compression]")
	}
	return m.Role == wire.System
}

// readHermes returns a session. Its parent's messages are needed only if it continues them.
func readHermes(s, parent hermesSession) Transcript {
	t := Transcript{
		Agent: hermes, ID: s.row["id"].Str, Parent: s.row["parent_session_id"].Str,
		Project: cmp.Or(s.project(), parent.project()), Began: unixTime(s.row["started_at"].Float()),
	}
	if !s.continues(parent) {
		parent.messages = nil
	}
	var reviewing bool
	for _, m := range withoutCopies(parent.messages, s.messages, s.branches(parent)) {
		if m.Role == wire.User { // older releases kept their reviews of a session in it
			reviewing = strings.HasPrefix(textOf(m), "Review the conversation above and ")
		}
		switch {
		case reviewing:
		case m.Role == wire.Assistant:
			m.Model = s.row["model"].Str // Hermes keeps usage only as a session's total
			t.addReply(m, m.Time)
		default:
			t.add(m, m.Time)
		}
	}
	return t
}

// project falls back on the system prompt, since subagents and older releases record no directory.
func (s hermesSession) project() string {
	_, rest, _ := strings.Cut(s.row["system_prompt"].Str, "\nCurrent working directory: ")
	dir, _, _ := strings.Cut(rest, "\n")
	return strings.Clone(cmp.Or(s.row["cwd"].Str, dir))
}

// continues reports whether the session began with copies of its parent's messages.
func (s hermesSession) continues(parent hermesSession) bool {
	delegated := s.setting("_delegate_from") == parent.row["id"].Str
	return !delegated && (parent.row["end_reason"].Str == "compression" || s.branches(parent))
}

func (s hermesSession) branches(parent hermesSession) bool {
	return s.setting("_branched_from") != "" || parent.row["end_reason"].Str == "branched"
}

func (s hermesSession) setting(name string) string {
	return gjson.Get(s.row["model_config"].String(), name).Str
}

// decoded undoes the two ways in which the database holds JSON in a text column.
func decoded(column string, value any) any {
	text, _ := value.(string)
	parts, marked := strings.CutPrefix(text, "\x00json:")
	if (marked || column == "tool_calls") && json.Valid([]byte(parts)) {
		return json.RawMessage(parts)
	}
	return value
}

func unixTime(seconds float64) time.Time {
	if seconds <= 0 || seconds > 1e11 {
		return time.Time{}
	}
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
}
