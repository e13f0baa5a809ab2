package settings

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A yamlEntry is the lines of one key in a block mapping. The library tells only where a node starts.
type yamlEntry struct {
	name, value *yaml.Node
	indent      string
	start       int
	colon       int // just after it
	end         int // after the value's last line
	after       int // after the indented comments that follow, too
}

func yamlLine(text string, number int) (start int) {
	for range number - 1 {
		start = nextLine(text, start)
	}
	return start
}

func newYAMLEntry(text string, mapping *yaml.Node, i int) *yamlEntry {
	e := &yamlEntry{name: mapping.Content[i], value: mapping.Content[i+1]}
	e.start = yamlLine(text, e.name.Line)
	e.indent = indentAt(text, e.start)
	e.end = nextLine(text, e.start)
	e.colon = e.start + len(yamlLabel.FindString(text[e.start:e.end]))
	e.after = e.end
	for at := e.end; at < len(text); at = nextLine(text, at) {
		line, depth := strings.TrimSpace(text[at:nextLine(text, at)]), len(indentAt(text, at))-len(e.indent)
		switch {
		case line == "" || line[0] == '#' && depth <= 0:
		case line[0] == '#':
			e.after = nextLine(text, at)
		case depth > 0, depth == 0 && (line == "-" || strings.HasPrefix(line, "- ") || line[0] == '}' || line[0] == ']'):
			e.end = nextLine(text, at)
			e.after = e.end
		default:
			return e
		}
	}
	return e
}

// replace gives the entry another value, and keeps the comment on its first line.
func (e *yamlEntry) replace(text string, value *yaml.Node) string {
	first, comment := text[e.colon:lineEnd(text, e.colon)], ""
	if c := cmp.Or(e.name.LineComment, e.value.LineComment); c != "" && strings.Contains(first, c) {
		comment = first[len(strings.TrimRight(first[:strings.LastIndex(first, c)], " \t")):]
	}
	if comment != "" {
		value.LineComment = ""
	}
	if value.Tag == "!!null" {
		value.Value = ""
	}
	const label = "k:"
	entry := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "k"}, value}}
	head, rest, _ := strings.Cut(strings.TrimPrefix(toYAML(entry, e.indent), e.indent+label), "\n")
	return splice(text, e.colon, e.end, head+comment+"\n"+rest)
}
