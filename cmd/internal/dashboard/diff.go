package dashboard

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"skillclaw/fs/skill"
)

// mostLines bounds what a page shows of a diff, unless it is asked for whole. Each file gets its share, so a long one hides no other.
const mostLines = 1500

// diffLine is one of a unified diff. Its kind is file, note, gap, cut, same, old or new.
type diffLine struct {
	Kind     string
	Old, New int // its number on each side, if it is there
	Text     string
}

// unified reads what merge.Unified wrote. A hunk's counts tell its lines from the headers, which they may resemble.
func unified(diff string, whole bool) (lines []diffLine) {
	var at, left [2]int
	from, shown, share := "", 0, mostLines/max(strings.Count(diff, "\n+++ "), 1)
	for text := range strings.Lines(diff) {
		switch text = strings.TrimRight(text, "\r\n"); {
		case strings.HasPrefix(text, `\`): // on a missing newline
		case left != [2]int{} && text != "":
			line := diffLine{Kind: map[byte]string{' ': "same", '-': "old", '+': "new"}[text[0]], Text: text[1:]}
			for side, number := range []*int{&line.Old, &line.New} {
				if text[0] != "+-"[side] {
					*number, at[side], left[side] = at[side], at[side]+1, left[side]-1
				}
			}
			if shown++; whole || shown <= share {
				lines = append(lines, line)
			} else if shown == share+1 {
				lines = append(lines, diffLine{Kind: "cut"})
			}
		case strings.HasPrefix(text, "--- "):
			from = text[4:]
		case strings.HasPrefix(text, "+++ "):
			if text = text[4:]; text == "/dev/null" {
				text = from
			}
			lines, shown = append(lines, diffLine{Kind: "file", Text: text[strings.IndexByte(text, '/')+1:]}), 0
		case strings.HasPrefix(text, "@@ "):
			for side, span := range strings.Fields(text + " - -")[1:3] {
				left[side] = 1
				_, _ = fmt.Sscanf(span[1:], "%d,%d", &at[side], &left[side]) // a count of 1 is left out
			}
			if shown > 0 && lines[len(lines)-1].Kind != "cut" {
				lines = append(lines, diffLine{Kind: "gap"})
			}
		default:
			lines = append(lines, diffLine{Kind: "note", Text: text})
		}
	}
	return lines
}

// sideBySide puts each run of old lines beside the new ones that follow it.
func sideBySide(diff string, whole bool) (rows [][2]diffLine) {
	free := 0 // the first row that waits for a new line
	for _, line := range unified(diff, whole) {
		switch {
		case line.Kind == "old":
			rows = append(rows, [2]diffLine{line})
		case line.Kind == "new" && free < len(rows):
			rows[free][1], free = line, free+1
		case line.Kind == "new":
			rows, free = append(rows, [2]diffLine{1: line}), free+1
		default:
			rows, free = append(rows, [2]diffLine{line, line}), len(rows)+1
		}
	}
	return rows
}

// diffOf compares two texts of a SKILL.md.
func diffOf(old, next string) string {
	return udiff.Unified("a/"+skill.Entrypoint, "b/"+skill.Entrypoint, old, next)
}
