// Package merge combines concurrent changes to a skill, and measures how alike two texts are.
package merge

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxText is the size past which a file is treated as binary, since a diff needs many times its size in memory.
const MaxText = 4 << 20

// hunk replaces the lines from start up to end of the base.
type hunk struct {
	start, end int
	lines      []string
}

func (h hunk) equal(o hunk) bool {
	return h.start == o.start && h.end == o.end && slices.Equal(h.lines, o.lines)
}

// Text merges two changes to base line by line. It fails if they touch the
// same lines, or if any of the three is not text.
func Text(base, mine, theirs []byte) (merged []byte, ok bool) {
	// Two insertions at one place have no order.
	return text(base, mine, theirs, func(a, b hunk) bool { return a.end <= b.start && a.start < b.end })
}

// Sequel is Text for changes made one after the other, so that of two insertions at one place the first goes first.
func Sequel(base, first, second []byte) (merged []byte, ok bool) {
	return text(base, first, second, func(a, b hunk) bool { return a.end <= b.start && !a.equal(b) })
}

// text merges by before, which reports whether one hunk can be applied ahead of another.
func text(base, mine, theirs []byte, before func(a, b hunk) bool) (merged []byte, ok bool) {
	if !IsText(base) || !IsText(mine) || !IsText(theirs) {
		return nil, false
	}
	old := split(base)
	a, b := hunks(old, split(mine)), hunks(old, split(theirs))
	var out []string
	at := 0
	for len(a) > 0 || len(b) > 0 {
		var next hunk
		switch {
		case len(b) == 0 || len(a) > 0 && before(a[0], b[0]):
			next, a = a[0], a[1:]
		case len(a) == 0 || before(b[0], a[0]):
			next, b = b[0], b[1:]
		case a[0].equal(b[0]):
			next, a, b = a[0], a[1:], b[1:]
		default:
			return nil, false
		}
		out = append(append(out, old[at:next.start]...), next.lines...)
		at = next.end
	}
	return []byte(strings.Join(append(out, old[at:]...), "\n")), true
}

// IsText reports whether data can be merged and shown by line.
func IsText(data []byte) bool {
	return len(data) <= MaxText && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// split leaves the line ends out, so that a missing final one can't join two lines.
func split(text []byte) []string { return strings.Split(string(text), "\n") }
