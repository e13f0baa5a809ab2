// Package python reads and prints text and JSON by Python's rules. WikiSkill's
// graders are a few lines of Python, so those rules decide their scores.
package python

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	codec "golang.org/x/text/encoding/unicode"
)

// Decode is reading a file as UTF-8 with errors="replace". Line ends become LF, and a BOM stays.
func Decode(data []byte) string {
	text, _ := codec.UTF8.NewDecoder().Bytes(data) // it replaces, and so can't fail
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

// Squeeze is " ".join(text.split()).
func Squeeze(text string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}

// isSpace adds the four separator controls, which only Python counts.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// appendPoint encodes a code point. Half of a surrogate pair, which Python's
// strings can hold, gets the three bytes that UTF-8 would give it if it could.
func appendPoint(text []byte, r rune) []byte {
	if utf16.IsSurrogate(r) {
		return append(text, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	}
	return utf8.AppendRune(text, r)
}

// points undoes appendPoint.
func points(text string) (all []rune) {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if size == 1 && text[0] == 0xed && len(text) >= 3 {
			r, size = 0xd000|rune(text[1]&0x3f)<<6|rune(text[2]&0x3f), 3
		}
		all, text = append(all, r), text[size:]
	}
	return all
}
