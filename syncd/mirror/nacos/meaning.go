package nacos

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillclaw/fs/skill"
)

// Some servers parse front matter and write it anew. That drops comments, and may
// reorder, requote and refold fields. What is left to compare is what they mean.

// field is a top-level key of front matter.
type field struct {
	key     string
	meaning string
	above   []string // the comments and blank lines before it
	lines   []string
}

// fields splits the front matter, and returns also what follows the last field. There are none unless it is a block of them.
func (d document) fields() (fields []field, below []string) {
	var root yaml.Node
	var values map[string]any
	if yaml.Unmarshal([]byte(strings.Join(d.front, "\n")+"\n"), &root) != nil || root.Decode(&values) != nil || len(values) == 0 {
		return nil, d.front
	}
	pairs := root.Content[0].Content
	var starts []int
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0].Column != 1 || pair[0].Line > len(d.front) {
			return nil, d.front
		}
		starts = append(starts, pair[0].Line-1)
	}
	starts = append(starts, len(d.front))
	below = d.front[:starts[0]]
	for i, start := range starts[:len(starts)-1] {
		end, key := starts[i+1], pairs[2*i].Value
		for end > start+1 && (d.front[end-1] == "" || d.front[end-1][0] == '#') {
			end--
		}
		fields = append(fields, field{key, canonical(values[key]), below, d.front[start:end]})
		below = d.front[end:starts[i+1]]
	}
	return fields, below
}

// commented reports whether the front matter has a comment, which shows that it was not written anew.
func (d document) commented() bool {
	var root yaml.Node
	return yaml.Unmarshal([]byte(strings.Join(d.front, "\n")), &root) != nil || hasComment(&root)
}

func hasComment(n *yaml.Node) bool {
	return n.HeadComment+n.LineComment+n.FootComment != "" || slices.ContainsFunc(n.Content, hasComment)
}

// oldBooleans are what YAML 1.1, which servers use, reads as true and false.
var oldBooleans = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

// canonical spells a value alike however it was written.
func canonical(value any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			parts = append(parts, canonical(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		return canonicalMap(value)
	case map[any]any:
		return canonicalMap(value)
	}
	text := strings.TrimSpace(fmt.Sprint(value))
	if boolean, ok := oldBooleans[strings.ToLower(text)]; ok {
		text = boolean
	}
	return fmt.Sprintf("%q", text)
}

func canonicalMap[K comparable](m map[K]any) string {
	var parts []string
	for key, value := range m {
		parts = append(parts, canonical(key)+":"+canonical(value))
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ",") + "}"
}

// meaningOf names a version, whose SKILL.md is doc, by all that every server keeps of it.
func meaningOf(doc document, tree skill.Tree) string {
	fields, parts := doc.fields()
	if fields != nil {
		parts = nil
	}
	for _, f := range fields {
		if !rewritten(f.key) && f.key != stampKey {
			parts = append(parts, canonical(f.key)+":"+f.meaning)
		}
	}
	others := contentOf(tree.With(skill.Entrypoint, skill.File{}))
	return skill.Sum(fmt.Appendf(nil, "%q %q %s", slices.Sorted(slices.Values(parts)), doc.rest, others)).String()[:16]
}

// restyle lays a SKILL.md out as the first model is, with that one's comments, name and
// version. A field is spelled as in the first model where it means the same.
func restyle(text []byte, models []document) []byte {
	doc, err := parseDocument(text)
	fields, _ := doc.fields()
	if err != nil || fields == nil || len(models) == 0 {
		return text
	}
	var known []field
	for _, model := range models {
		more, _ := model.fields()
		known = append(known, more...)
	}
	spell := func(f field) []string {
		if i := slices.IndexFunc(known, func(k field) bool { return k.key == f.key && k.meaning == f.meaning }); i >= 0 {
			return known[i].lines
		}
		return f.lines
	}
	layout, below := models[0].fields()
	var front []string
	for _, old := range layout {
		front = append(front, old.above...)
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == old.key })
		if rewritten(old.key) {
			front = append(front, old.lines...)
		} else if i >= 0 {
			front = append(front, spell(fields[i])...)
		}
		if i >= 0 {
			fields = slices.Delete(fields, i, i+1)
		}
	}
	for _, added := range fields {
		if !rewritten(added.key) {
			front = append(front, spell(added)...)
		}
	}
	// Fields that refer to each other, by anchors, may not survive being moved.
	if styled := (document{append(front, below...), doc.rest}); layout != nil && meaningOf(styled, nil) == meaningOf(doc, nil) {
		return styled.bytes()
	}
	return text
}
