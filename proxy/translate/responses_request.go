package translate

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// responses is the dialect of OpenAI's API.
type responses struct {
	store *store

	token    string // in the ids of the response and its items
	created  int64
	previous string
	stored   bool
	metadata json.RawMessage

	compacting bool
}

func (d *responses) id() string { return "resp_" + d.token }

func (d *responses) read(request object) (*prompt, *failure) {
	for _, name := range []string{"conversation", "prompt", "background"} {
		if request.has(name) && request[name].Type != gjson.False {
			return nil, invalid("%s is not supported: this model is reached through Chat Completions", name)
		}
	}
	d.token, d.created = rand.Text(), time.Now().Unix()
	d.previous, d.stored = request.own("previous_response_id"), request["store"].Type != gjson.False
	d.metadata = json.RawMessage(cmp.Or(request["metadata"].Raw, "{}"))

	history, f := d.store.history(d.previous)
	if f != nil {
		return nil, f
	}
	input, f := d.store.resolve(inputItems(request["input"]))
	if f != nil {
		return nil, f
	}
	if len(history)+len(input) == 0 {
		return nil, invalid("input is required")
	}
	r := responsesReader{newPrompt(request)}
	r.declare("", "", request["tools"])
	r.instruct(textParts(request["instructions"].Str))
	for _, item := range append(history, input...) {
		r.item(objectOf(item))
	}
	if f := r.settings(request); f != nil {
		return nil, f
	}
	if d.compacting = len(input) > 0 && input[len(input)-1].Get("type").Str == "compaction_trigger"; d.compacting {
		r.askForSummary()
	}
	if d.stored {
		d.store.begin(d.id(), d.previous, input)
	}
	return r.prompt, nil
}

func inputItems(input gjson.Result) []gjson.Result {
	if input.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"role":"user","content":` + input.Raw + `}`)}
	}
	return input.Array()
}

// A responsesReader fills a prompt from a request.
type responsesReader struct{ *prompt }

const toolSearch = "tool_search"

// declare offers the tools that the client runs. Those that OpenAI runs, such as web search, are left out.
func (r responsesReader) declare(namespace, about string, list gjson.Result) {
	for _, element := range list.Array() {
		o := objectOf(element)
		t := tool{name: o["name"].Str, namespace: namespace}
		f := function{Description: strings.TrimSpace(about + "\n\n" + o["description"].Str), Parameters: parameters(o["parameters"])}
		switch kind := o["type"].Str; {
		case kind == "namespace":
			r.declare(t.name, o["description"].Str, o["tools"])
			continue
		case kind == "function":
			f.Strict = o["strict"].Bool()
			t.encrypted = o["parameters"].Get("properties.@values.#(encrypted==true)").Exists()
		case kind == "custom":
			t.kind, f.Parameters = customTool, freeText(objectOf(o["format"]))
		case kind == toolSearch && o["execution"].Str == "client":
			t.kind, t.name = searchTool, toolSearch
		default:
			continue
		}
		r.tools.offer(t, f)
	}
}

// freeText returns the parameters of a function that stands in for a custom tool.
func freeText(format object) json.RawMessage {
	about := "The tool's whole input. What its description says about raw text applies to this string."
	if grammar := format["definition"].Str; grammar != "" {
		about += " It must match this " + format["syntax"].Str + " grammar:\n" + grammar
	}
	return encode(members{
		"type":       "object",
		"properties": members{"input": members{"type": "string", "description": about}},
		"required":   []string{"input"},
	})
}

func (r responsesReader) item(item object) {
	id := item["call_id"].Str
	switch item["type"].Str {
	case "", "message":
		r.message(item["role"].Str, inputParts(item["content"]))
	case "agent_message": // from one of Codex's agents to another
		r.tell(inputParts(item["content"]))
	case "reasoning":
		text, _ := split(inputParts(item["content"]))
		summary, _ := split(inputParts(item["summary"]))
		r.think(cmp.Or(text, summary), item["encrypted_content"].Str)
	case "function_call":
		r.call(id, toolOf(item).alias(), item["arguments"].String())
	case "custom_tool_call":
		r.call(id, toolOf(item).alias(), string(encode(members{"input": item["input"].Str})))
	case "tool_search_call":
		r.call(id, toolSearch, item["arguments"].String())
	case "function_call_output", "custom_tool_call_output":
		r.result(id, inputParts(item["output"]))
	case "tool_search_output":
		r.found(id, item["tools"])
	case "compaction":
		r.recallSummary(item["encrypted_content"].Str)
	case "additional_tools":
		r.declare("", "", item["tools"])
	}
}

func toolOf(item object) tool { return tool{name: item["name"].Str, namespace: item["namespace"].Str} }

func (r responsesReader) message(role string, parts []part) {
	switch role {
	case "assistant":
		r.say(parts)
	case "system", "developer":
		r.instruct(parts)
	default:
		r.tell(parts)
	}
}

// found offers the tools that a search gave, and names them as its result.
func (r responsesReader) found(id string, list gjson.Result) {
	r.declare("", "", list)
	alone := responsesReader{&prompt{}}
	alone.declare("", "", list)
	var names []string
	for _, f := range alone.tools.offered {
		names = append(names, f.Name)
	}
	r.result(id, textParts("Tools now available: "+cmp.Or(strings.Join(names, ", "), "none")))
}

func inputParts(content gjson.Result) (parts []part) {
	for _, b := range blocks(content) {
		switch kind := b["type"].Str; {
		case kind == "input_image" && b.has("image_url"):
			image := imageURL{URL: b["image_url"].Str}
			if detail := b["detail"].Str; detail == "low" || detail == "high" {
				image.Detail = detail
			}
			parts = append(parts, part{Type: imagePart, Image: image})
		case kind == "input_file" && !b.has("file_url"):
			parts = append(parts, part{Type: filePart, File: file{b["filename"].Str, b["file_data"].Str, b["file_id"].Str}})
		case kind == "input_image" || kind == "input_file" || kind == "input_audio" || kind == "encrypted_content":
			parts = append(parts, omitted(strings.TrimSpace(strings.TrimPrefix(kind, "input_")+" "+b["file_url"].Str))...)
		default:
			parts = append(parts, textParts(cmp.Or(b["text"].Str, b["refusal"].Str))...)
		}
	}
	return parts
}
