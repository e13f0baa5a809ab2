package evidence

import (
	"slices"
	"strings"

	"skillclaw/platform/idle"
)

var (
	code        = idle.Pattern("(?s)```[^\n]*\n(.*?)```|`([^`\n]+)`")
	placeholder = idle.Pattern(`<[^<>\s][^<>\n]*>|\$\{?\w+\}?|(?m)(?:^|\s)#\s.*$`)
	token       = idle.Pattern(`-{0,2}[A-Za-z0-9_](?:[\w.-]*\w)?`)
	// exact is a token that can't be a word of prose: a flag, a long number, or a name with an underscore or a dot.
	exact = idle.Pattern(`^--\w|\d{3}|\w_\w|\w{2}\.[A-Za-z]{2}`)
)

// Literals returns what must be exact in some Markdown: the words of its code, and its flags, numbers, hosts and names of files.
func Literals(text string) (literals []string) {
	const shortest = 3
	for _, span := range code().FindAllStringSubmatch(text, -1) {
		literals = append(literals, token().FindAllString(placeholder().ReplaceAllString(span[1]+span[2], " "), -1)...)
	}
	for _, word := range token().FindAllString(placeholder().ReplaceAllString(text, " "), -1) {
		if exact().MatchString(word) {
			literals = append(literals, word)
		}
	}
	slices.Sort(literals)
	return slices.DeleteFunc(slices.Compact(literals), func(word string) bool { return len(word) < shortest })
}

// Unfounded returns those of the literals that a source lacks.
func Unfounded(literals []string, source string) []string {
	source = strings.ToLower(source)
	return slices.DeleteFunc(literals, func(word string) bool { return strings.Contains(source, strings.ToLower(word)) })
}

// CodeLines returns each line of code in some Markdown, with single spaces.
func CodeLines(text string) (lines []string) {
	for _, span := range code().FindAllStringSubmatch(text, -1) {
		for line := range strings.Lines(span[1] + span[2]) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return lines
}
