package translate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A tool is how the client knows something that the upstream knows as a function.
type tool struct {
	name, namespace string
	kind            toolKind
	encrypted       bool // Codex expects some arguments to be, unless it is told otherwise
}

type toolKind int

const (
	functionTool toolKind = iota
	customTool            // takes free text, which travels as the argument "input"
	searchTool            // the client's search for further tools
)

var unfitInName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// alias is the tool's name upstream, where there are no namespaces, few characters, and a limit of 64.
func (t tool) alias() string {
	name := t.name
	if t.namespace != "" && t.namespace != "functions" {
		name = strings.TrimSuffix(t.namespace, "__") + "__" + name
	}
	fit := unfitInName.ReplaceAllLiteralString(name, "_")
	if fit == name && len(name) <= 64 {
		return name
	}
	return fmt.Sprintf("%.55s_%08x", fit, crc32.ChecksumIEEE([]byte(name)))
}

// A toolset is the functions that the model is offered.
type toolset struct {
	offered []function
	byAlias map[string]tool // outlives the request, and so shares no memory with it
}

// offer adds a tool, or redefines it in its place.
func (s *toolset) offer(t tool, f function) {
	t.name, t.namespace = strings.Clone(t.name), strings.Clone(t.namespace)
	f.Name = t.alias()
	if s.byAlias == nil {
		s.byAlias = map[string]tool{}
	}
	s.byAlias[f.Name] = t
	if i := s.index(f.Name); i >= 0 {
		s.offered[i] = f
	} else {
		s.offered = append(s.offered, f)
	}
}

func (s *toolset) withdraw(t tool) {
	if i := s.index(t.alias()); i >= 0 {
		s.offered = slices.Delete(s.offered, i, i+1)
	}
}

func (s *toolset) index(alias string) int {
	return slices.IndexFunc(s.offered, func(f function) bool { return f.Name == alias })
}

func (s *toolset) definitions() (list []members) {
	for _, f := range s.offered {
		list = append(list, members{"type": "function", "function": f})
	}
	return list
}

// force makes the model call one tool.
func (p *prompt) force(t tool) *failure {
	if p.tools.index(t.alias()) < 0 {
		return invalid("tool_choice: %q is not a tool that a Chat Completions model can call", t.name)
	}
	p.set("tool_choice", members{"type": "function", "function": function{Name: t.alias()}})
	return nil
}

// parameters completes a schema: servers refuse one that lacks a type or properties.
func parameters(schema gjson.Result) json.RawMessage {
	raw := "{}"
	if schema.IsObject() {
		raw = schema.Raw
	}
	// Setting a plain key of a valid object can't fail.
	if !schema.Get("type").Exists() {
		raw, _ = sjson.Set(raw, "type", "object")
	}
	if !schema.Get("properties").Exists() {
		raw, _ = sjson.SetRaw(raw, "properties", "{}")
	}
	return json.RawMessage(raw)
}

// asObject returns a call's arguments for a place that takes only an object. What is not one is wrapped, so that
// the model can see its mistake.
func asObject(arguments []byte) json.RawMessage {
	switch trimmed := string(bytes.TrimSpace(arguments)); {
	case trimmed == "" || trimmed == "null":
		return json.RawMessage("{}")
	case isObject(arguments):
		return arguments
	}
	return encode(members{"INVALID_JSON": string(arguments)})
}
