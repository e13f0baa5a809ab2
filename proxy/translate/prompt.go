package translate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// A prompt is a chat request in the making. It keeps to what the strictest servers demand: one system message, at
// the start; no two user or assistant messages in a row; after calls, a result for each and no other.
//
// A message depends only on what came before it, so a conversation's prefix stays the same from turn to turn.
type prompt struct {
	model   string
	stream  bool
	options map[string]string // further members of the request, as JSON
	tools   toolset
	system  []part
	turns   []*turn
}

// A turn is what the assistant said, and what it was told in answer. The first has only the latter.
type turn struct {
	said    []part
	thought thought
	calls   []toolCall

	results []message
	told    []part
}

func newPrompt(request object) *prompt {
	p := &prompt{
		model:   request.own("model"),
		stream:  request["stream"].Bool(),
		options: map[string]string{},
		turns:   []*turn{{}},
	}
	if p.stream {
		p.set("stream_options", members{"include_usage": true})
	}
	p.copy("temperature", request["temperature"])
	p.copy("top_p", request["top_p"])
	return p
}

func (p *prompt) set(option string, value any) { p.options[option] = string(encode(value)) }

func (p *prompt) copy(option string, value gjson.Result) {
	if value.Type != gjson.Null {
		p.set(option, json.RawMessage(value.Raw))
	}
}

func (p *prompt) last() *turn { return p.turns[len(p.turns)-1] }

func (t *turn) answered() bool { return len(t.results)+len(t.told) > 0 }

// instruct adds a system message. One in mid-conversation stays in its place, as the user's.
func (p *prompt) instruct(parts []part) {
	text, media := split(parts)
	if len(p.turns) == 1 && !p.last().answered() {
		p.system = append(p.system, textParts(text)...)
	} else if text != "" {
		p.tell(textParts("<system-reminder>\n" + text + "\n</system-reminder>"))
	}
	p.tell(media)
}

func (p *prompt) tell(parts []part) { p.last().told = append(p.last().told, parts...) }

// speaking returns the turn that the assistant is in, and begins one if it has been answered.
func (p *prompt) speaking() *turn {
	if len(p.turns) == 1 || p.last().answered() {
		p.turns = append(p.turns, &turn{})
	}
	return p.last()
}

func (p *prompt) say(parts []part) {
	if text, _ := split(parts); text != "" {
		t := p.speaking()
		t.said = append(t.said, textParts(text)...)
	}
}

func (p *prompt) think(text, signature string) { p.speaking().thought.recall(text, signature) }

func (p *prompt) call(id, name, arguments string) {
	t := p.speaking()
	for id == "" || t.hasCall(id) { // a history from another server may have such ids
		id += "_" + strconv.Itoa(len(t.calls))
	}
	t.calls = append(t.calls, toolCall{id, "function", function{Name: name, Arguments: string(asObject([]byte(arguments)))}})
}

// result adds a tool's output. A tool message holds only text, so images and files follow as the user's.
func (p *prompt) result(id string, parts []part) {
	t := p.last()
	if !t.hasCall(id) || t.hasResult(id) {
		p.tell(append(textParts("Result of tool call "+id+":"), parts...))
		return
	}
	text, media := split(parts)
	if len(media) > 0 {
		text = cmp.Or(text, "[attached below]")
		p.tell(append(textParts("Attached to the result of tool call "+id+":"), media...))
	}
	t.results = append(t.results, message{Role: "tool", ToolCallID: id, Content: cmp.Or(text, "[no output]")})
}

func (t *turn) hasCall(id string) bool {
	return slices.ContainsFunc(t.calls, func(c toolCall) bool { return c.ID == id })
}

func (t *turn) hasResult(id string) bool {
	return slices.ContainsFunc(t.results, func(m message) bool { return m.ToolCallID == id })
}

func (p *prompt) messages() []message {
	list := make([]message, 0, 2*len(p.turns))
	if len(p.system) > 0 {
		list = append(list, message{Role: "system", Content: content(p.system)})
	}
	var told []part
	endUser := func() {
		if len(told) > 0 {
			list, told = append(list, message{Role: "user", Content: content(told)}), nil
		}
	}
	for _, t := range p.turns {
		if len(t.said)+len(t.calls) > 0 { // reasoning alone would be an empty message
			endUser()
			list = append(list, t.messages()...)
		}
		told = append(told, t.told...)
	}
	endUser()
	return list
}

// messages returns the assistant's message and the results of its calls.
func (t *turn) messages() []message {
	m := t.thought.message()
	m.ToolCalls = t.calls
	if len(t.said) > 0 {
		m.Content = content(t.said)
	}
	list := append([]message{m}, t.results...)
	for _, c := range t.calls {
		if !t.hasResult(c.ID) {
			list = append(list, message{Role: "tool", ToolCallID: c.ID, Content: "[no result]"})
		}
	}
	return list
}

func (p *prompt) encode() []byte {
	request := members{"model": p.model, "messages": p.messages(), "stream": p.stream}
	for name, value := range p.options {
		request[name] = json.RawMessage(value)
	}
	if tools := p.tools.definitions(); len(tools) > 0 {
		request["tools"] = tools
	} else { // OpenAI refuses these without tools
		delete(request, "tool_choice")
		delete(request, "parallel_tool_calls")
	}
	return encode(request)
}
