package lint

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	hiddenCharacter = rule{"hidden-character", Warn, "delete it, or write it as an escape"}
	hiddenText      = rule{"hidden-text", Block, "delete the invisible characters"}
	reorderedText   = rule{"bidi-control", Block, "delete it; text from right to left needs no override"}
)

// More invisible characters than these are a message, not an accident of pasting.
const (
	mostInARow  = 8
	mostInALine = 32
)

// hidden finds characters that a model reads and a person does not see.
func (c *checker) hidden(text []byte) {
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		if number++; bytes.ContainsFunc(line, invisible) {
			c.hiddenIn(string(line), number)
		}
	}
}

func (c *checker) hiddenIn(line string, number int) {
	rightToLeft := strings.ContainsFunc(line, func(r rune) bool {
		return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
	})
	var first, before rune // the first that is out of place, and the last that is visible
	count, row := 0, 0
	text := withoutFlags(line)
	for i, r := range text {
		if !invisible(r) {
			before, row = r, 0
			continue
		}
		next, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r):])
		if r != 0 { // padding, or UTF-16 with no BOM
			row++
		}
		switch {
		case isTag(r) || row > mostInARow || count > mostInALine:
			c.add(hiddenText, number, line, "invisible characters such as %U can spell out text that only a model reads", r)
			return
		case r == '\u202d' || r == '\u202e' || !rightToLeft && (r == '\u202b' || r == '\u2067'):
			c.add(reorderedText, number, line, "%U shows the line in another order than it is read in", r)
			return
		case rightToLeft && unicode.Is(unicode.Bidi_Control, r), row <= 2 && shapes(before, r, next):
		case count == 0:
			first, count = r, 1
		case r != 0 && r != '\x1b': // a line of coloured output has many
			count++
		}
	}
	if count > 0 {
		c.add(hiddenCharacter, number, line, "%U is invisible", first)
	}
}

func invisible(r rune) bool {
	if r < '\u00a0' {
		return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\f", r)
	}
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

func isTag(r rune) bool { return r >= 0xe0000 && r <= 0xe007f }

// shapes reports whether r does its proper work between its neighbours: in an
// emoji, in a script whose letters join, or in one that has no spaces.
func shapes(before, r, next rune) bool {
	beyondLatin := func(r rune) bool {
		return r > unicode.MaxLatin1 && r != utf8.RuneError && !invisible(r) && !unicode.Is(unicode.Latin, r)
	}
	switch {
	case unicode.Is(unicode.Variation_Selector, r):
		return before > unicode.MaxASCII || next == '\u20e3' // a keycap
	case r == '\u200c' || r == '\u200d':
		return beyondLatin(before) || beyondLatin(next)
	case r == '\u200b' || r == '\u2060' || r == '\u180e':
		return beyondLatin(before) && beyondLatin(next)
	}
	return false
}

// withoutFlags drops the only emoji that are spelled with tags: the flags of England, Scotland and Wales.
func withoutFlags(line string) string {
	const blackFlag = "\U0001f3f4"
	for _, region := range []string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"} {
		line = strings.ReplaceAll(line, blackFlag+strings.Map(func(r rune) rune { return 0xe0000 + r }, region), blackFlag)
	}
	return line
}
