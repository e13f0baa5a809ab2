package merge

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// hunks returns the changes that turn old into changed. It first pairs the
// lines that each has once. That keeps blank lines and fences from misaligning
// the two, and keeps each stretch within the hundred edits that lcs can find.
func hunks(old, changed []string) (out []hunk) {
	var from anchor
	for _, to := range append(anchors(old, changed), anchor{len(old), len(changed)}) {
		a, b := old[from.old:to.old], changed[from.changed:to.changed]
		if !slices.Equal(a, b) {
			for _, d := range lcs.DiffLines(a, b) {
				out = append(out, hunk{from.old + d.Start, from.old + d.End, b[d.ReplStart:d.ReplEnd]})
			}
		}
		from = anchor{to.old + 1, to.changed + 1}
	}
	return out
}

// anchor is one line's position in both texts.
type anchor struct{ old, changed int }

// anchors returns the longest series of unique lines that both texts have in the same order.
func anchors(old, changed []string) []anchor {
	inOld, inChanged := uniqueLines(old), uniqueLines(changed)
	type link struct {
		anchor
		previous *link
	}
	var ends []*link // ends[n] ends the series of n+1 lines that ends earliest
	for i, line := range old {
		j, ok := inChanged[line]
		if !ok || j < 0 || inOld[line] < 0 || line == "" {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].changed > j })
		next := &link{anchor: anchor{i, j}}
		if n > 0 {
			next.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = next
	}
	series := make([]anchor, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		series[n] = ends[n].anchor
		if n > 0 {
			ends[n-1] = ends[n].previous
		}
	}
	return series
}

// uniqueLines maps each line to its position, or to -1 if it has several.
func uniqueLines(lines []string) map[string]int {
	positions := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := positions[line]; seen {
			i = -1
		}
		positions[line] = i
	}
	return positions
}

// LineDistance counts the lines to delete and insert to turn a into b.
func LineDistance(a, b []byte) (n int) {
	for _, h := range hunks(split(a), split(b)) {
		n += h.end - h.start + len(h.lines)
	}
	return n
}

// Places counts the separate stretches of lines in which a and b differ.
func Places(a, b []byte) int { return len(hunks(split(a), split(b))) }

// TypingDistance estimates the characters that a person would type or delete to turn a into b.
func TypingDistance(a, b []byte) (n int) {
	words := strings.Fields(string(a))
	for _, h := range hunks(words, strings.Fields(string(b))) {
		n += max(len(strings.Join(words[h.start:h.end], " ")), len(strings.Join(h.lines, " ")))
	}
	return n
}
