package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

type jsonEditor struct{ dialect Format }

func (e jsonEditor) decode(text string) (Table, error) {
	root, err := scan(text)
	if err != nil || root == nil {
		return Table{}, err
	}
	if e.dialect != JSON5 {
		data := []byte(text)
		if e.dialect == JSONC {
			if standard, err := hujson.Standardize([]byte(text + "\n")); err == nil {
				data = standard
			}
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
			return nil, errorAt(text, int(syntax.Offset)-1, syntax.Error())
		}
	}
	return root.value.(Table), nil
}

func (e jsonEditor) edit(text string, key Key, want Table) (string, error) {
	parent, err := scan(text)
	if err != nil {
		return "", err
	}
	if parent == nil {
		return e.edit(insertLines(text, len(text), "{}\n"), key, want)
	}
	step := "  "
	if len(parent.children) > 0 {
		step = cmp.Or(indentAt(text, parent.children[0].head), step)
	}
	for _, name := range key[:len(key)-1] {
		parent = parent.children[parent.index(name)]
	}
	name := key[len(key)-1]
	i := parent.index(name)
	value, wanted := lookup(want, key)
	switch {
	case !wanted:
		return parent.remove(text, i), nil
	case i < 0:
		return parent.add(text, name, value, step), nil
	}
	old := parent.children[i]
	return splice(text, old.start, old.end, toJSON(value, indentAt(text, old.head), step)), nil
}

// index finds a child. Of two with one name the last counts, as in JavaScript.
func (n *node) index(name string) int {
	if list, ok := n.value.([]any); ok {
		return indexOf(list, name)
	}
	for i, child := range slices.Backward(n.children) {
		if child.name == name {
			return i
		}
	}
	return -1
}

// add puts a child after the last, laid out like it.
func (n *node) add(text, name string, value any, step string) string {
	label := ""
	if !isItem(name) {
		label = toJSON(name, "", "") + ": "
	}
	closer := n.end - 1
	afterContent := len(strings.TrimRight(text[:closer], " \t\r\n"))
	if len(n.children) == 0 {
		outer := indentAt(text, n.head)
		return splice(text, afterContent, closer, "\n"+outer+step+label+toJSON(value, outer+step, step)+"\n"+outer)
	}
	last := n.children[len(n.children)-1]
	at, entry := max(last.end, last.comma+1), " "+label+toJSON(value, "", "")
	if isBlank(text[lineStart(text, last.head):last.head]) {
		indent := indentAt(text, last.head)
		at, entry = afterContent, "\n"+indent+label+toJSON(value, indent, step)
	}
	if last.comma > 0 {
		return splice(text, at, at, entry+",")
	}
	return splice(splice(text, at, at, entry), last.end, last.end, ",")
}

func (n *node) remove(text string, i int) string {
	child := n.children[i]
	if len(n.children) == 1 && isBlank(text[n.start+1:child.head]+text[max(child.end, child.comma+1):n.end-1]) {
		return splice(text, n.start+1, n.end-1, "")
	}
	if child.comma > 0 {
		return cut(splice(text, child.comma, child.comma+1, ""), child.head, child.end)
	}
	text = cut(text, child.head, child.end)
	if i > 0 {
		comma := n.children[i-1].comma
		text = splice(text, comma, comma+1, "")
	}
	return text
}

// toJSON takes one line if step is empty.
func toJSON(value any, indent, step string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent(indent, step)
	_ = enc.Encode(value) // a failure leaves no text, which the check of the edit finds
	return strings.TrimSuffix(out.String(), "\n")
}
