package model

import (
	"net/http"

	"github.com/tidwall/gjson"

	"skillclaw/proxy/wire"
)

// A Request is one call for a completion.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// A Reply is what the model answers, in any protocol.
type Reply struct {
	Text, Reasoning string
	Calls           []Call
	Usage           wire.Usage // zero means one token each way
}

// A Call asks for a tool. The server gives it an id that no other call has.
type Call struct {
	Name, Arguments string
	// Custom makes Arguments free text, not JSON. Messages has no such tools,
	// so there the text is the "input" member of an object.
	Custom    bool
	Namespace string // in Responses only
}

// Play returns a script that gives the replies in order. It goes by the history
// in each request, so retries and parallel sessions don't disturb it. Requests
// that offer no tools, such as for a title, and those past the end get the Answer.
func Play(replies ...Reply) func(Request) Reply {
	return func(r Request) Reply {
		if turn := r.Turns(); r.HasTools() && turn < len(replies) {
			return replies[turn]
		}
		return Reply{Text: Answer}
	}
}

// Messages returns the conversation that the request holds.
func (r Request) Messages() (history []wire.Message) {
	protocol, member := wire.Chat, "messages"
	switch r.Path {
	case "/v1/messages":
		protocol = wire.Messages
	case "/v1/responses":
		protocol, member = wire.Responses, "input"
	}
	conversation := gjson.Get(r.Body, member)
	if conversation.Type == gjson.String {
		return []wire.Message{{Role: wire.User, Text: []string{conversation.Str}}}
	}
	for _, element := range conversation.Array() {
		history = append(history, protocol.Read(element)...)
	}
	return history
}

// Turns counts the model's earlier replies in the request.
func (r Request) Turns() (turns int) {
	previous := wire.System
	for _, m := range r.Messages() {
		if m.Role == wire.Assistant && previous != wire.Assistant {
			turns++
		}
		previous = m.Role
	}
	return turns
}

// HasTools reports whether the request offers any. Codex may do so in an item of its input.
func (r Request) HasTools() bool {
	return gjson.Get(r.Body, "tools.0").Exists() || gjson.Get(r.Body, `input.#(type=="additional_tools").tools.0`).Exists()
}
