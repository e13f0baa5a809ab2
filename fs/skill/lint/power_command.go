package lint

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// commands finds the shell commands that agents run to fill in a SKILL.md. None
// of them looks at the Markdown, so a command in a code block runs too.
func commands(file string, doc []byte) (powers []Power) {
	seen := map[int]bool{}
	find := func(open, closing string, runs func(before, text []byte) bool) {
		lines := lineCounter{text: doc}
		for at := 0; ; {
			i := bytes.Index(doc[at:], []byte(open))
			if i < 0 {
				return
			}
			start := at + i
			at = start + len(open)
			text, _, closed := bytes.Cut(doc[at:], []byte(closing))
			if !closed {
				return
			}
			if !runs(doc[:start], text) {
				continue
			}
			at += len(text) + len(closing)
			if text = bytes.TrimSpace(text); !seen[start] && bytes.ContainsFunc(text, canRun) {
				seen[start] = true
				powers = append(powers, Power{Kind: command, File: file, Line: lines.at(start), Text: string(text)})
			}
		}
	}
	// Claude Code has a fenced form, and an inline one that follows a space and may span lines.
	find("```!", "```", func(_, _ []byte) bool { return true })
	find("!`", "`", func(before, _ []byte) bool {
		r, size := utf8.DecodeLastRune(before)
		return size == 0 || unicode.IsSpace(r) || r == '\ufeff'
	})
	// Hermes takes the inline form anywhere within a line.
	find("!`", "`", func(_, text []byte) bool { return len(text) > 0 && !slices.Contains(text, '\n') })
	return powers
}

// canRun tells a command from the punctuation between two code spans, as in `#REF!`, `#N/A`.
func canRun(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '$' || r == '?' || r == '>'
}

// lineCounter gives the lines of rising offsets in one pass over the text.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	c.breaks += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.breaks + 1
}
