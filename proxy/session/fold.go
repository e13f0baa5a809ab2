package session

import (
	"cmp"
	"strings"

	"skillclaw/proxy/wire"
)

// Fold gathers messages into turns. The last has no Key: it holds what the model has not yet replied to.
func Fold(messages []wire.Message) []Turn {
	var turns []Turn
	asked, messages := cutRun(messages, false)
	next := hear(asked)
	for len(messages) > 0 {
		var reply, after []wire.Message
		reply, messages = cutRun(messages, true)
		after, messages = cutRun(messages, false)
		t := next
		t.Answer(reply, after)
		if next = hear(after); next.Prompt == "" && len(t.Calls) > 0 { // then a tool loaded those skills
			t.Read, next.Read = addUses(t.Read, next.Read...), nil
		}
		turns = append(turns, t)
	}
	return append(turns, next)
}

// cutRun splits off the first messages, as long as they are the model's, or as long as they are not.
func cutRun(messages []wire.Message, model bool) (run, rest []wire.Message) {
	n := 0
	for n < len(messages) && (messages[n].Role == wire.Assistant) == model {
		n++
	}
	return messages[:n], messages[n:]
}

// hear starts a turn with what the messages ask.
func hear(messages []wire.Message) (t Turn) {
	var prompt []string
	for _, m := range messages {
		for _, block := range m.Text {
			switch m.Role {
			case wire.System:
				t.Read = addUses(t.Read, preloaded(block)...)
			case wire.User:
				words, uses := readPrompt(block)
				if t.Read = addUses(t.Read, uses...); words != "" {
					prompt = append(prompt, words)
				}
			}
		}
	}
	for i := range t.Read {
		t.Read[i].Prompted = true
	}
	t.Prompt = strings.Join(prompt, "\n")
	return t
}

// Answer completes a turn with the model's reply, and the tools' answers among the messages after it.
func (t *Turn) Answer(reply, after []wire.Message) {
	t.takeReply(reply)
	t.takeResults(after)
}

func (t *Turn) takeReply(reply []wire.Message) {
	var text, reasoning []string
	for _, m := range reply {
		text, reasoning = append(text, m.Text...), append(reasoning, m.Reasoning)
		t.Time, t.Model, t.Usage = cmp.Or(m.Time, t.Time), cmp.Or(m.Model, t.Model), cmp.Or(Usage(m.Usage), t.Usage)
		for _, c := range m.Calls {
			t.Calls = append(t.Calls, Call{c.ID, "function", Function{c.Name, c.Arguments}})
		}
	}
	t.Response, t.Reasoning = strings.Join(text, "\n"), strings.Join(reasoning, "")
	t.Key = t.key()
}

// Reply is the message that t.Answer was given, as far as later messages refer to it.
func (t *Turn) Reply() wire.Message {
	m := wire.Message{Role: wire.Assistant, Text: []string{t.Response}}
	for _, c := range t.Calls {
		m.Calls = append(m.Calls, wire.Call{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
	}
	return m
}

func (t *Turn) takeResults(messages []wire.Message) {
	if len(t.Calls) == 0 {
		return
	}
	answers := map[string][]wire.Message{} // some servers give parallel calls one id, or none
	for _, m := range messages {
		if id := plainID(m.CallID); m.Role == wire.Tool {
			answers[id] = append(answers[id], m)
		}
	}
	for _, c := range t.Calls {
		var r Result
		if id := plainID(c.ID); len(answers[id]) > 0 {
			r, answers[id] = resultOf(c, answers[id][0]), answers[id][1:]
			t.Results = append(t.Results, r)
		}
		t.noteUses(c, r)
	}
}
