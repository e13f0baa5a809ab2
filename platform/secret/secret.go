// Package secret finds credentials in text, and passes over the placeholders
// and examples that documentation is full of.
//
// Each detector skips to a literal anchor and resumes after what it has read,
// so the time is linear in the text whatever the text is.
package secret

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// A Finding is one credential, at data[Start:End].
type Finding struct {
	Line       int    // of Start, from 1
	Kind       string // for people, such as "GitHub token"
	Start, End int
}

// Find returns the credentials in data, in order and without overlaps.
func Find(data []byte) []Finding { return find(data, sure) }

// Redact returns text without its credentials. Since that blocks nobody, it takes what merely may be one too.
func Redact(text string) string {
	data := []byte(text)
	var out strings.Builder
	at := 0
	for _, f := range find(data, wary) {
		out.WriteString(text[at:f.Start] + Redacted)
		at = f.End
	}
	if at == 0 {
		return text
	}
	return out.String() + text[at:]
}

// Redacted is what Redact leaves in a credential's place.
const Redacted = "[redacted]"

// doubt says what becomes of a value that is where a credential goes, and looks weak or made up.
type doubt bool

const (
	sure doubt = false // it is passed over
	wary doubt = true  // it is found
)

func find(data []byte, d doubt) []Finding {
	// Of two findings that start together, the earlier detector has the better name.
	found := slices.Concat(privateKeys(data, d), vendorTokens(data, d), jwts(data), urlPasswords(data, d), bearerTokens(data, d), assignments(data, d), flagValues(data, d))
	slices.SortStableFunc(found, func(a, b Finding) int { return a.Start - b.Start })

	var merged []Finding
	line, counted := 1, 0
	for _, f := range found {
		if last := len(merged) - 1; last >= 0 && f.Start < merged[last].End {
			merged[last].End = max(merged[last].End, f.End)
			continue
		}
		line += bytes.Count(data[counted:f.Start], []byte{'\n'})
		f.Line, counted = line, f.Start
		merged = append(merged, f)
	}
	return merged
}

// after yields the offset that follows each occurrence of anchor.
func after(data []byte, anchor string) iter.Seq[int] {
	literal := []byte(anchor)
	return func(yield func(int) bool) {
		for at := 0; ; {
			i := bytes.Index(data[at:], literal)
			at += i + len(literal)
			if i < 0 || !yield(at) {
				return
			}
		}
	}
}

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}
