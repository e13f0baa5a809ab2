package session

import (
	"cmp"
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Masked is what a Mask leaves in the place of something personal.
const Masked = "[personal]"

// A passage is eight words, or twice as many Chinese characters. A personal text is known
// by every fourth, so any eleven words of it are found, wherever its lines break.
const (
	passageWeight = 16
	passageStride = 4
)

// Mask keeps the names and the text of personal skills out of a session that did not load them.
type Mask struct {
	names    map[string]bool
	compound *strings.Replacer // the names that are more than one word
	seed     maphash.Seed
	passages []uint64 // sorted
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	nameLike  = regexp.MustCompile(`\\[nrt]|[A-Za-z0-9_-]+`)
	// opened is the name in a skill's front matter, or in the path before a line that grep found.
	opened = regexp.MustCompile(`\bname: *["']?([^\n"'\\]+)|([^\s/\\"]+)[/\\]SKILL\.md[:-]`)
)

// NewMask returns the mask for skills with these names and texts.
func NewMask(names []string, texts iter.Seq[string]) *Mask {
	m := &Mask{names: map[string]bool{}, seed: maphash.MakeSeed()}
	var pairs []string
	for _, name := range slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if m.names[name] = true; name != "" && !plainName.MatchString(name) {
			pairs = append(pairs, name, Masked)
		}
	}
	m.compound = strings.NewReplacer(pairs...)
	for text := range texts {
		all := m.passagesOf(text)
		for i, p := range all {
			if i%passageStride == 0 || i == len(all)-1 {
				m.passages = append(m.passages, p.hash)
			}
		}
	}
	slices.Sort(m.passages)
	return m
}

// Opens reports whether a tool or a person showed the model a personal SKILL.md without naming it, as a wildcard does.
func (m *Mask) Opens(t *Turn) bool {
	texts := []string{t.Prompt}
	for _, r := range t.Results {
		texts = append(texts, r.Content)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return (strings.Contains(text, "description:") || strings.Contains(text, "SKILL.md")) &&
			slices.ContainsFunc(opened.FindAllStringSubmatch(text, -1), func(match []string) bool {
				return m.names[strings.TrimSpace(match[1])] || m.names[match[2]]
			})
	})
}

// Apply masks a session.
func (m *Mask) Apply(f *File) {
	f.Project = m.Text(f.Project)
	for i := range f.Turns {
		m.applyTo(&f.Turns[i])
	}
}

func (m *Mask) applyTo(t *Turn) {
	t.rewrite(func(text string) string {
		if isJSON(text) {
			return inStrings(text, m.Text)
		}
		return m.Text(text)
	})
	t.Injected = slices.DeleteFunc(t.Injected, func(name string) bool { return m.names[name] })
	for _, uses := range [][]Use{t.Read, t.Modified} {
		for i, u := range uses {
			if uses[i].Path = m.Text(u.Path); u.Version == 0 {
				uses[i].Name = m.Text(u.Name)
			}
		}
	}
}

// Text masks a text.
func (m *Mask) Text(text string) string {
	if len(m.names)+len(m.passages) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, p := range m.passagesOf(text) {
		if _, personal := slices.BinarySearch(m.passages, p.hash); personal {
			if p.start >= at {
				out.WriteString(text[at:p.start] + Masked)
			}
			at = p.end
		}
	}
	return nameLike.ReplaceAllStringFunc(m.compound.Replace(out.String()+text[at:]), func(word string) string {
		if m.names[word] {
			return Masked
		}
		return word
	})
}

// span is a word or a passage of a text.
type span struct {
	start, end, weight int
	hash               uint64
}

func (m *Mask) passagesOf(text string) (passages []span) {
	words := m.wordsOf(text)
	for i, first := range words {
		p := span{start: first.start}
		for _, w := range words[i:] {
			if p.end, p.weight, p.hash = w.end, p.weight+w.weight, p.hash*31+w.hash; p.weight >= passageWeight {
				passages = append(passages, p)
				break
			}
		}
	}
	return passages
}

// wordsOf passes over numbers and escapes, which tools put between a file's lines.
func (m *Mask) wordsOf(text string) (words []span) {
	add := func(start, end, weight int) {
		if start < end {
			words = append(words, span{start, end, weight, maphash.String(m.seed, text[start:end])})
		}
	}
	start := 0
	for i, r := range text {
		wide := r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		if unicode.IsLetter(r) && !wide && (i == 0 || text[i-1] != '\\' || !strings.ContainsRune("nrt", r)) {
			continue
		}
		add(start, i, 2)
		_, size := utf8.DecodeRuneInString(text[i:])
		if start = i + size; wide {
			add(i, start, 1)
		}
	}
	add(start, len(text), 2)
	return words
}
