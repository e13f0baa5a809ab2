package settings

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The library's own writer would reflow the whole file, so it writes only our entries.
type yamlEditor struct{}

var (
	yamlError = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	yamlLabel = regexp.MustCompile(`^ *(?:"[^"]*"|'[^']*'|[^:]*) *:`)
)

// yamlRoot returns the top mapping, or nil if there is none yet.
func yamlRoot(text string) (*yaml.Node, error) {
	var doc, second yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(text))
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, restateYAML(err)
	}
	if err := dec.Decode(&second); err == nil {
		return nil, &syntaxError{second.Line, "a second document starts here"}
	} else if !errors.Is(err, io.EOF) {
		return nil, restateYAML(err)
	}
	switch root := doc.Content[0]; {
	case root.Kind == yaml.MappingNode:
		return root, nil
	case root.Tag == "!!null":
		return nil, nil
	default:
		return nil, &syntaxError{root.Line, "expected keys and values"}
	}
}

func restateYAML(err error) error {
	m := yamlError.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	line, _ := strconv.Atoi(m[1]) // the library leaves out the first line's number
	return &syntaxError{max(line, 1), m[2]}
}

func (yamlEditor) decode(text string) (Table, error) {
	root, err := yamlRoot(text)
	if root == nil {
		return Table{}, err
	}
	var values any
	if err := root.Decode(&values); err != nil {
		return nil, restateYAML(err)
	}
	return plain(values).(Table), nil
}

func (yamlEditor) edit(text string, key Key, want Table) (string, error) {
	mapping, err := yamlRoot(text)
	switch {
	case err != nil:
		return "", err
	case mapping == nil:
		return insertLines(text, len(text), toYAML(want, "")), nil
	case mapping.Style&yaml.FlowStyle != 0:
		start := yamlLine(text, mapping.Line)
		return splice(text, start, len(text), toYAML(editNode(mapping, key, want), "")), nil
	}
	var parent *yamlEntry
	for depth := 0; ; depth++ {
		name := key[depth]
		value, wanted := lookup(want, key[:depth+1])
		i := yamlIndex(mapping, name)
		if i < 0 {
			last := newYAMLEntry(text, mapping, len(mapping.Content)-2)
			return insertLines(text, last.after, toYAML(Table{name: value}, last.indent)), nil
		}
		e := newYAMLEntry(text, mapping, i)
		switch {
		case !wanted && parent != nil && len(mapping.Content) == 2:
			return splice(text[:e.start]+text[e.end:], parent.colon, parent.colon, " {}"), nil
		case !wanted:
			return text[:e.start] + text[e.end:], nil
		case depth == len(key)-1 || e.value.Kind != yaml.MappingNode || len(e.value.Content) == 0:
			return e.replace(text, styled(value, e.value)), nil
		case e.value.Style&yaml.FlowStyle != 0:
			return e.replace(text, editNode(e.value, key[depth+1:], value)), nil
		}
		parent, mapping = e, e.value
	}
}

func yamlIndex(mapping *yaml.Node, name string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return i
		}
	}
	return -1
}

// editNode edits a mapping in braces as a tree, since its entries have no lines of their own.
func editNode(n *yaml.Node, key Key, want any) *yaml.Node {
	if len(key) == 0 || n.Kind != yaml.MappingNode {
		return styled(want, n)
	}
	switch value, wanted := lookup(want, key[:1]); {
	case yamlIndex(n, key[0]) < 0:
		n.Content = append(n.Content, styled(key[0], n), styled(value, n))
	case wanted:
		i := yamlIndex(n, key[0]) + 1
		n.Content[i] = editNode(n.Content[i], key[1:], value)
	default:
		i := yamlIndex(n, key[0])
		n.Content = slices.Delete(n.Content, i, i+2)
	}
	return n
}

// styled returns a value as a node, quoted like the one that it replaces.
func styled(value any, old *yaml.Node) *yaml.Node {
	n := new(yaml.Node)
	_ = n.Encode(value) // plain values always encode
	if quotes := old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle); quotes != 0 && n.Tag == "!!str" {
		n.Style = quotes
	}
	return n
}

func toYAML(value any, indent string) string {
	var out, indented strings.Builder
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	_ = errors.Join(enc.Encode(value), enc.Close()) // a failure leaves no text, which the check of the edit finds
	for line := range strings.Lines(out.String()) {
		indented.WriteString(indent + line)
	}
	return indented.String()
}
