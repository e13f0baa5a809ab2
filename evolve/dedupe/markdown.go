package dedupe

import (
	"path"
	"strings"

	"skillclaw/fs/skill"
)

func isMarkdown(f skill.File) bool {
	return strings.EqualFold(path.Ext(f.Path), ".md") && !f.Exec && f.Size <= skill.MaxDocumentSize
}

// document is a SKILL.md, split by its lines: a YAML parser would be most of a scan's cost.
type document struct {
	name, description, title string
	header                   string // the front matter, without the name
	body                     string // what follows it, without the title
}

func split(text string) (d document) {
	var header strings.Builder
	key, fences := "", 0
	for line := range strings.Lines(text) {
		text = text[len(line):]
		if strings.TrimRight(line, " \t\n") == "---" {
			if fences++; fences == 2 {
				break
			}
		}
		value := line
		if !strings.ContainsAny(line[:1], " \t\n") {
			key, value, _ = strings.Cut(line, ":")
			if key == "name" {
				d.name = strings.Trim(value, " \t\n\"'")
				continue
			}
		}
		if key == "description" && len(d.description) < longestDescription {
			d.description += value
		}
		header.WriteString(line)
	}
	d.header, d.body = header.String(), text
	if rest, titled := strings.CutPrefix(strings.TrimLeft(text, " \t\n"), "# "); titled {
		d.title, d.body, _ = strings.Cut(rest, "\n")
		d.title = strings.Join(strings.Fields(d.title), " ")
	}
	return d
}

const longestDescription = 1024

// appendPlain appends Markdown without the whitespace that means nothing: blank lines, and
// spaces at the end of a line or between words. Code, quotations and indents stay as they are.
func appendPlain(out []byte, text string) []byte {
	var fence string // what ends the block of code that is open
	var gap []byte   // the blank lines since the last line, which count only between two indented ones
	wasIndented := false
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		trimmed := strings.TrimRight(line, " \t")
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(strings.TrimLeft(line, " "), "\t")
		switch {
		case fence != "" && closes(fence, line):
			out, fence = append(out, trimmed...), ""
		case fence != "":
			out = append(out, line...)
		case trimmed == "":
			gap = append(append(gap, line...), '\n')
			continue
		case indented:
			if wasIndented {
				out = append(out, gap...)
			}
			out, fence = append(out, line...), opens(line)
		default:
			out, fence = appendProse(out, trimmed), opens(line)
		}
		out, gap, wasIndented = append(out, '\n'), gap[:0], indented
	}
	return out
}

func appendProse(out []byte, line string) []byte {
	words := strings.TrimLeft(line, " >") // the indent nests a list, or is code in a quotation
	if !strings.Contains(words, "  ") || strings.ContainsAny(words, "`\"'\t") {
		return append(out, line...)
	}
	out = append(out, line[:len(line)-len(words)]...)
	for i := range len(words) {
		if words[i] != ' ' || words[i-1] != ' ' {
			out = append(out, words[i])
		}
	}
	return out
}

const endOfPre = "</pre>"

// opens returns what will close the block of code that a line opens, if it does.
func opens(line string) string {
	line = strings.TrimLeft(line, " \t>-*+.)0123456789") // it may be in a list or a quotation
	switch {
	case strings.HasPrefix(line, "<pre") && !strings.Contains(line, endOfPre):
		return endOfPre
	case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
		if info := strings.TrimLeft(line, line[:1]); line[0] == '~' || !strings.Contains(info, "`") {
			return line[:len(line)-len(info)]
		}
	}
	return ""
}

func closes(fence, line string) bool {
	if fence == endOfPre {
		return strings.Contains(line, endOfPre)
	}
	line = strings.Trim(line, " \t>")
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}
