package suite

import (
	"fmt"
	"strconv"
	"strings"

	"skillclaw/evolve/tasks/suite/python"
)

// maxQuote bounds each text that a Why quotes, in bytes.
const maxQuote = 1000

// fail adds what was expected to what was found.
func (r rule) fail(found string) Grade {
	want := quote(python.Str(r.want))
	switch r.kind {
	case contains:
		want += " somewhere in it"
	case jsonField:
		want += fmt.Sprintf(" at the path %.200s", python.Repr(r.path))
	}
	return Grade{Why: fmt.Sprintf("%s. Expected %s.", found, want)}
}

// quote shows the start of a text on one line, with whatever is invisible spelled out.
func quote(text string) string {
	var b strings.Builder
	for i, r := range text {
		if b.Len() >= maxQuote {
			return fmt.Sprintf(`"%s" and %d more bytes`, &b, len(text)-i)
		}
		quoted := strconv.Quote(string(r))
		b.WriteString(quoted[1 : len(quoted)-1])
	}
	return `"` + b.String() + `"`
}

// firstDifference points into texts that are too long to quote whole.
func firstDifference(got, want string) string {
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	i = max(i-20, 0)
	return fmt.Sprintf(" They first differ in %.60q, which should be %.60q.", got[i:], want[i:])
}
