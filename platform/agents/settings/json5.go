package settings

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// A node is a JSON value and its place in the text.
type node struct {
	name       string // of an object's member
	head       int    // where the name starts, or the value if it has none
	start, end int
	comma      int // where the comma after it is, or 0
	value      any
	children   []*node
}

// A scanner reads JSON5, and so JSON and JSONC. No library gives the places of JSON5 values.
type scanner struct {
	text  string
	at    int
	depth int
}

var (
	jsonSpace  = regexp.MustCompile(`^(?:[\s\v\p{Z}\x{feff}]+|//.*|/\*(?s:.*?)\*/)*`)
	jsonString = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\\r\n|\\(?s:.))*"|'(?:[^'\\\n]|\\\r\n|\\(?s:.))*')`)
	jsonName   = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*`)
	jsonWord   = regexp.MustCompile(`^(?:true|false|null|[+-]?(?:Infinity|NaN|0[xX][[:xdigit:]]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?))`)
	jsonEscape = regexp.MustCompile(`\\x[[:xdigit:]]{2}|\\\r\n|\\(?s:.)|["\t]`)
)

// scan returns the top object, or nil if text has only space and comments.
func scan(text string) (*node, error) {
	s := scanner{text: text}
	if s.take(jsonSpace); s.at == len(text) {
		return nil, nil
	}
	if text[s.at] != '{' {
		return nil, s.fail("expected {")
	}
	root, err := s.value()
	if s.take(jsonSpace); err == nil && s.at < len(text) {
		err = s.fail("text follows the last }")
	}
	return root, err
}

func (s *scanner) fail(cause string) error { return errorAt(s.text, s.at, cause) }

func (s *scanner) take(pattern *regexp.Regexp) string {
	found := pattern.FindString(s.text[s.at:])
	s.at += len(found)
	return found
}

// accept skips space, and then c if it is next.
func (s *scanner) accept(c byte) bool {
	if s.take(jsonSpace); s.at == len(s.text) || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) value() (n *node, err error) {
	s.take(jsonSpace)
	n = &node{head: s.at, start: s.at}
	switch {
	case s.accept('{'):
		err = s.children(n, '}', s.member)
		t := Table{}
		for _, child := range n.children {
			t[child.name] = child.value
		}
		n.value = t
	case s.accept('['):
		err = s.children(n, ']', s.value)
		list := []any{}
		for _, child := range n.children {
			list = append(list, child.value)
		}
		n.value = list
	default:
		n.value, err = s.scalar()
	}
	n.end = s.at
	return n, err
}

func (s *scanner) children(parent *node, closer byte, next func() (*node, error)) error {
	if s.depth++; s.depth > 1000 {
		return s.fail("values are nested too deeply")
	}
	defer func() { s.depth-- }()
	for !s.accept(closer) {
		if n := len(parent.children); n > 0 && parent.children[n-1].comma == 0 {
			return s.fail("expected a comma or " + string(closer))
		}
		child, err := next()
		if err != nil {
			return err
		}
		if s.accept(',') {
			child.comma = s.at - 1
		}
		parent.children = append(parent.children, child)
	}
	return nil
}

func (s *scanner) member() (n *node, err error) {
	head := s.at
	name := s.take(jsonName)
	if name == "" {
		if name, err = s.unquote(s.take(jsonString)); err != nil {
			return nil, s.fail("expected a name or }")
		}
	}
	if !s.accept(':') {
		return nil, s.fail("expected a colon")
	}
	n, err = s.value()
	n.name, n.head = name, head
	return n, err
}

func (s *scanner) scalar() (any, error) {
	switch word := s.take(jsonWord); word {
	case "":
		return s.unquote(s.take(jsonString))
	case "null":
		return nil, nil
	case "true", "false":
		return word == "true", nil
	default:
		if n, err := strconv.ParseInt(word, 0, 64); err == nil {
			return n, nil
		}
		f, _ := strconv.ParseFloat(word, 64) // out of range is infinite, as in JavaScript
		return f, nil
	}
}

// unquote restates JSON5's escapes as JSON's, and lets the library read those.
func (s *scanner) unquote(quoted string) (text string, _ error) {
	if quoted == "" {
		return "", s.fail("expected a value")
	}
	body := jsonEscape.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(found string) string {
		switch {
		case found == `"`:
			return `\"`
		case found == "\t":
			return `\t`
		case found == `\0`:
			return `\u0000`
		case found == `\v`:
			return `\u000b`
		case strings.HasSuffix(found, "\n"):
			return ""
		case found[1] == 'x':
			return `\u00` + found[2:]
		case strings.ContainsAny(found[1:], `"\/bfnrtu`):
			return found
		}
		return found[1:]
	})
	if json.Unmarshal([]byte(`"`+body+`"`), &text) != nil {
		return "", s.fail("a string has a bad escape")
	}
	return text, nil
}
