package settings

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlEditor struct{}

// A statement is a table's header, or a key and its value.
type statement struct {
	key        Key // from the top of the file
	depth      int // how much of key is the table's: all of it, for a header
	start, end int
	value      int // where the value starts
}

func (s statement) isHeader() bool { return s.depth == len(s.key) }

func (k Key) hasPrefix(prefix Key) bool {
	return len(prefix) <= len(k) && slices.Equal(k[:len(prefix)], prefix)
}

func (tomlEditor) decode(text string) (Table, error) {
	values := Table{}
	err := toml.Unmarshal([]byte(text), &values)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, &syntaxError{line, strings.TrimPrefix(syntax.Error(), "toml: ")}
	}
	return values, err
}

func statements(text string) (all []statement) {
	var p unstable.Parser
	var table Key
	for p.Reset([]byte(text)); p.NextExpression(); {
		expression := p.Expression()
		var key Key
		var s statement
		for part := expression.Key(); part.Next(); {
			key = append(key, string(part.Node().Data))
			s.end = int(part.Node().Raw.Offset + part.Node().Raw.Length)
		}
		s.start = lineStart(text, s.end)
		if expression.Kind == unstable.KeyValue {
			s.value = len(text) - len(strings.TrimLeft(text[s.end:], " \t="))
			s.end = int(expression.Raw.Offset + expression.Raw.Length)
		} else {
			table, key = key, nil
		}
		s.key, s.depth = slices.Concat(table, key), len(table)
		all = append(all, s)
	}
	return all
}

func (tomlEditor) edit(text string, key Key, want Table) (string, error) {
	for _, s := range slices.Backward(statements(text)) {
		value, wanted := lookup(want, s.key)
		switch {
		case !s.isHeader() && key.hasPrefix(s.key) && wanted:
			return splice(text, s.value, s.end, tomlInline(value)), nil
		case s.key.hasPrefix(key):
			if above := lineStart(text, max(s.start-1, 0)); s.isHeader() && isBlank(text[above:s.start]) {
				s.start = above
			}
			text = text[:s.start] + text[nextLine(text, s.end):]
		}
	}
	value, wanted := lookup(want, key)
	if t, ok := value.(Table); ok {
		return appendTOML(text, key, t), nil
	} else if wanted {
		return insertTOML(text, key, value), nil
	}
	return text, nil
}

// insertTOML puts a value after the last of its table.
func insertTOML(text string, key Key, value any) string {
	all, parent := statements(text), key[:len(key)-1]
	for _, s := range slices.Backward(all) {
		if s.key.hasPrefix(parent) && s.depth <= len(parent) {
			return insertLines(text, nextLine(text, s.end), indentAt(text, s.start)+tomlPair(key[s.depth:], value)+"\n")
		}
	}
	if len(parent) > 0 {
		return appendTOML(text, parent, Table{key[len(parent)]: value})
	}
	at := 0 // before the first table, but after a schema directive
	if strings.HasPrefix(text, "#:") {
		at = nextLine(text, 0)
	}
	return insertLines(text, at, tomlPair(key, value)+"\n")
}

func appendTOML(text string, key Key, t Table) string {
	var pairs string
	var tables []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if _, ok := t[name].(Table); ok {
			tables = append(tables, name)
		} else {
			pairs += tomlPair(Key{name}, t[name]) + "\n"
		}
	}
	if pairs != "" || tables == nil {
		section := "[" + tomlKey(key) + "]\n" + pairs
		if text != "" {
			section = "\n" + section
		}
		text = insertLines(text, len(text), section)
	}
	for _, name := range tables {
		text = appendTOML(text, slices.Concat(key, Key{name}), t[name].(Table))
	}
	return text
}

var tomlBare = regexp.MustCompile(`^[\w-]+$`)

func tomlKey(key Key) string {
	key = slices.Clone(key)
	for i, name := range key {
		if !tomlBare.MatchString(name) {
			key[i] = toJSON(name, "", "")
		}
	}
	return key.String()
}

func tomlPair(key Key, value any) string { return tomlKey(key) + " = " + tomlInline(value) }

// tomlInline writes strings, numbers and booleans as JSON does, which TOML reads alike.
func tomlInline(value any) string {
	var parts []string
	switch v := value.(type) {
	case Table:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, " "+tomlPair(Key{name}, v[name]))
		}
		return "{" + strings.Join(parts, ",") + " }"
	case []any:
		for _, child := range v {
			parts = append(parts, tomlInline(child))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return toJSON(value, "", "")
}
