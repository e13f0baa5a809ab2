package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Readers of .env files differ on escapes and variables, so values are taken as they are written, less their quotes.
type envEditor struct{}

var (
	envLine  = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*?("(?:[^"\\]|\\(?s:.))*"|'[^']*'|(?:[^\s"'#].*?)??)(?:[ \t]+#.*|[ \t]*\r?)(?:\n|$)`)
	envOther = regexp.MustCompile(`^[ \t]*(?:#.*|export[ \t]+\w+[ \t]*\r?|\r?)(?:\n|$)`)
)

// An assignment is a variable's lines, and the place of its value with any quotes.
type assignment struct {
	name       string
	start, end int
	from, to   int
}

func assignments(text string) (all []assignment, _ error) {
	for at := 0; at < len(text); {
		if m := envLine.FindStringSubmatchIndex(text[at:]); m != nil {
			all = append(all, assignment{text[at+m[2] : at+m[3]], at, at + m[1], at + m[4], at + m[5]})
			at += m[1]
		} else if envOther.MatchString(text[at:]) {
			at = nextLine(text, at)
		} else {
			return nil, errorAt(text, at, "expected NAME=VALUE")
		}
	}
	return all, nil
}

func (a assignment) quote(text string) string {
	if a.to > a.from && (text[a.from] == '"' || text[a.from] == '\'') {
		return text[a.from : a.from+1]
	}
	return ""
}

func (envEditor) decode(text string) (Table, error) {
	all, err := assignments(text)
	values := Table{}
	for _, a := range all {
		n := len(a.quote(text))
		values[a.name] = text[a.from+n : a.to-n]
	}
	return values, err
}

// edit changes every line that names the variable, since some readers take the first and some the last.
func (envEditor) edit(text string, key Key, want Table) (string, error) {
	all, err := assignments(text)
	all = slices.DeleteFunc(all, func(a assignment) bool { return a.name != key[0] })
	v, wanted := want[key[0]]
	value := fmt.Sprint(v)
	if len(all) == 0 {
		return insertLines(text, len(text), key[0]+"="+quoteEnv(value, "", " \t#\"\\$")+"\n"), err
	}
	for _, a := range slices.Backward(all) {
		if wanted { // a $ may be the owner's reference to a variable, on its way back
			text = splice(text, a.from, a.to, quoteEnv(value, a.quote(text), " \t#\""))
		} else {
			text = text[:a.start] + text[a.end:]
		}
	}
	return text, nil
}

func quoteEnv(value, quote, special string) string {
	switch {
	case quote != `"` && strings.Contains(value, "'"):
		quote = `"`
	case quote == "" && strings.ContainsAny(value, special):
		quote = "'"
	}
	return quote + value + quote
}
