package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// longestWord keeps hashes and encoded data out of the index.
const longestWord = 40

// words yields the words of a text as they are written. Chinese, Japanese and Korean
// can't be split without a dictionary, so each character and each pair is a word.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := norm.NFKC.String(text)
		start, previous := -1, -1 // of the word so far, and of an unspaced character just before
		for i, r := range text {
			unspaced := isUnspaced(r)
			inWord := !unspaced && (unicode.IsLetter(r) || unicode.IsDigit(r) || start >= 0 && continues(text[start:i], r))
			switch {
			case inWord && start < 0:
				start = i
			case !inWord && start >= 0:
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
			if !unspaced {
				previous = -1
				continue
			}
			end := i + utf8.RuneLen(r)
			if previous >= 0 && !yield(text[previous:end]) || !yield(text[i:end]) {
				return
			}
			previous = i
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

// continues reports whether r, which is no letter or digit, belongs to the word before it, as in C++ and F#.
func continues(word string, r rune) bool {
	if r == '+' || r == '#' {
		return len(word) == 1 || word[1:] == "+"
	}
	return r >= utf8.RuneSelf && unicode.IsMark(r)
}

func isUnspaced(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// unspacedLength counts the characters of a word in Chinese, Japanese or Korean. It is 0 for any other.
func unspacedLength(word string) int {
	if r, _ := utf8.DecodeRuneInString(word); !isUnspaced(r) {
		return 0
	}
	return utf8.RuneCountInString(word)
}

// Stems returns the distinct words of a text that say something of its topic, as they are indexed.
func Stems(text string) map[string]bool {
	stems := map[string]bool{}
	for word := range words(text) {
		for _, t := range terms(word) {
			stems[t] = true
		}
	}
	return stems
}

// terms returns what a word is indexed under: its stem, and then those of its camelCase parts.
func terms(word string) (found []string) {
	if len(word) > longestWord {
		return nil
	}
	for _, part := range append([]string{word}, camelParts(word)...) {
		if term := stem(part); term != "" {
			found = append(found, term)
		}
	}
	return found
}

// stem returns "" for a word that says nothing of a topic.
func stem(word string) string {
	word = strings.ToLower(word)
	if long, ok := abbreviations[word]; ok {
		word = long
	}
	switch r, _ := utf8.DecodeRuneInString(word); {
	case stopWords[word], unspacedLength(word) == 1 && !unicode.Is(unicode.Han, r): // a lone kana is only a sound
		return ""
	case isUnspaced(r):
		return word
	}
	env := snowballstem.NewEnv(unaccented(word))
	english.Stem(env)
	return env.Current()
}

func unaccented(word string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f {
			return -1
		}
		return r
	}, norm.NFD.String(word))
}

// camelParts splits parseHTTPHeader into parse, HTTP and Header. It returns nil for a word of one part.
func camelParts(word string) (parts []string) {
	runes, start := []rune(word), 0
	for i := 1; i < len(runes); i++ {
		// Two small letters must follow, since APIs is one word.
		opens := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
		if unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || opens) {
			parts, start = append(parts, string(runes[start:i])), i
		}
	}
	if parts == nil {
		return nil
	}
	return append(parts, string(runes[start:]))
}

// opening is a term for a long term's first letters, or "". It joins what
// a stemmer leaves apart, such as Postgres and PostgreSQL, and forgives a late typo.
func opening(term string) string {
	const letters = 5
	if len(term) < letters || strings.ContainsFunc(term[:letters], func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ""
	}
	return term[:letters] + "*"
}
