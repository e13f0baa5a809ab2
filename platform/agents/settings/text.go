package settings

import "strings"

// splice replaces text[from:to], and gives the new lines the ends that text has.
func splice(text string, from, to int, insert string) string {
	if end := strings.IndexByte(text, '\n'); end > 0 && text[end-1] == '\r' {
		insert = strings.ReplaceAll(insert, "\n", "\r\n")
	}
	return text[:from] + insert + text[to:]
}

// insertLines adds whole lines at the start of a line, or at the end of the text.
func insertLines(text string, at int, lines string) string {
	if at > 0 && text[at-1] != '\n' {
		lines = "\n" + lines
	}
	return splice(text, at, at, lines)
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// nextLine returns the start of the line after the one that holds at, or the end of the text.
func nextLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

// lineEnd returns where the line that holds at ends, before its CR or LF.
func lineEnd(text string, at int) int {
	return at + len(strings.TrimRight(text[at:nextLine(text, at)], "\r\n"))
}

// indentAt returns the space that begins the line which holds at.
func indentAt(text string, at int) string {
	line := text[lineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// cut removes text[from:to], with its lines if nothing else is on them.
func cut(text string, from, to int) string {
	if start, end := lineStart(text, from), nextLine(text, to); isBlank(text[start:from]) && isBlank(text[to:end]) {
		from, to = start, end
	} else if !isBlank(text[start:from]) {
		from = len(strings.TrimRight(text[:from], " "))
	}
	return text[:from] + text[to:]
}
