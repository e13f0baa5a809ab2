package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// messages is the dialect of Anthropic's API.
type messages struct {
	counting   bool     // the request will not be sent
	safeguards []string // the types of check that the client asked the server for
}

// A messagesReader fills a prompt from a request.
type messagesReader struct {
	*prompt
	declared map[string]object // by name, with the tools that are not loaded yet
}

func (m *messages) read(request object) (*prompt, *failure) {
	if !request["messages"].IsArray() {
		return nil, invalid("messages: an array is required")
	}
	for _, check := range request["safeguards"].Array() {
		m.safeguards = append(m.safeguards, objectOf(check).own("type"))
	}
	r := messagesReader{newPrompt(request), map[string]object{}}
	hosted := r.declare(request["tools"].Array())
	for _, b := range blocks(request["system"]) {
		// This block is for Anthropic's billing. It changes between requests, and would spoil the upstream's cache.
		if !strings.HasPrefix(b["text"].Str, "x-anthropic-billing-header:") {
			r.instruct(r.parts(b))
		}
	}
	for _, element := range request["messages"].Array() {
		r.message(objectOf(element))
	}
	if m.counting {
		return r.prompt, nil
	}
	// Claude Code searches the web by a request with that tool alone. Without it, a model would make up the results.
	if hosted != "" && len(r.tools.offered) == 0 {
		return nil, invalid("tools: %s is Anthropic's own, and this model is reached through Chat Completions", hosted)
	}
	return r.prompt, r.settings(request)
}

// declare offers the client's tools, and returns the type of one that only Anthropic has, if any.
func (r messagesReader) declare(list []gjson.Result) (hosted string) {
	// Where the server was to search for deferred tools, nobody would load them.
	eager := slices.ContainsFunc(list, func(t gjson.Result) bool { return strings.HasPrefix(t.Get("type").Str, "tool_search") })
	for _, element := range list {
		t := objectOf(element)
		if kind := t["type"].Str; kind != "" && kind != "custom" {
			hosted = kind
			continue
		}
		r.declared[t["name"].Str] = t
		if eager || !t["defer_loading"].Bool() {
			r.load(t)
		}
	}
	return hosted
}

// load leaves out strict, under which OpenAI refuses schemas that Anthropic takes.
func (r messagesReader) load(t object) {
	if name := t["name"].Str; name != "" {
		r.tools.offer(tool{name: name}, function{Description: t["description"].Str, Parameters: parameters(t["input_schema"])})
	}
}

func (r messagesReader) message(m object) {
	var parts []part
	for _, b := range blocks(m["content"]) {
		switch b["type"].Str {
		case "thinking":
			r.think(b["thinking"].Str, b["signature"].Str)
		case "tool_use":
			r.call(b["id"].Str, tool{name: b["name"].Str}.alias(), b["input"].Raw)
		case "tool_result":
			output := r.content(b["content"])
			if b["is_error"].Bool() {
				output = append(textParts("The tool reported an error."), output...)
			}
			r.result(b["tool_use_id"].Str, output)
		case "tool_addition":
			if definition := b["tool"].Get("definition"); definition.Exists() {
				r.declare([]gjson.Result{definition})
			}
			r.load(r.declared[cmp.Or(b["tool"].Get("name").Str, b["tool"].Get("definition.name").Str)])
		case "tool_removal":
			r.tools.withdraw(tool{name: b["tool"].Get("name").Str})
		default:
			parts = append(parts, r.parts(b)...)
		}
	}
	switch m["role"].Str {
	case "assistant":
		r.say(parts)
	case "system":
		r.instruct(parts)
	default:
		r.tell(parts)
	}
}

// blocks reads content that is a string or a list.
func blocks(content gjson.Result) (list []object) {
	if content.Type == gjson.String {
		return []object{{"text": content}}
	}
	for _, b := range content.Array() {
		list = append(list, objectOf(b))
	}
	return list
}

func (r messagesReader) content(content gjson.Result) (parts []part) {
	for _, b := range blocks(content) {
		parts = append(parts, r.parts(b)...)
	}
	return parts
}

func (r messagesReader) parts(b object) []part {
	switch source := objectOf(b["source"]); b["type"].Str {
	case "image":
		if url := sourceURL(source); url != "" {
			return []part{{Type: imagePart, Image: imageURL{URL: url}}}
		}
		return omitted("image")
	case "document":
		return slices.Concat(textParts(b["title"].Str), textParts(b["context"].Str), r.document(b["title"].Str, source))
	case "search_result":
		return slices.Concat(textParts(b["title"].Str), textParts(b["source"].Str), r.content(b["content"]))
	case "tool_reference":
		name := b["tool_name"].Str
		r.load(r.declared[name])
		return textParts("The tool " + tool{name: name}.alias() + " is now available.")
	}
	return textParts(b["text"].Str)
}

func (r messagesReader) document(title string, source object) []part {
	switch source["type"].Str {
	case "text":
		return textParts(source["data"].Str)
	case "content":
		return r.content(source["content"])
	case "base64":
		return []part{{Type: filePart, File: file{Name: cmp.Or(title, "document.pdf"), Data: sourceURL(source)}}}
	}
	return omitted(strings.TrimSpace("document " + source["url"].Str))
}

func sourceURL(source object) string {
	if source["type"].Str == "base64" {
		return "data:" + source["media_type"].Str + ";base64," + source["data"].Str
	}
	return source["url"].Str
}
