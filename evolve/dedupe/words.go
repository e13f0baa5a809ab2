package dedupe

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is a hash, whose lowest bit is set if the word is long enough to say something of a subject.
type word uint32

func (w word) telling() bool { return w&1 == 1 }

const (
	shortestTelling = 4 // letters; this does for a list of stop words, in any language

	// FNV-1a, which is the same in every run, so that a scan's result is too.
	hashStart uint64 = 14695981039346656037
	hashPrime uint64 = 1099511628211
)

// lower maps ASCII's letters and digits to lower case, and all other bytes to zero.
var lower = func() (table [256]byte) {
	for c := range rune(utf8.RuneSelf) {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			table[c] = byte(unicode.ToLower(c))
		}
	}
	return table
}()

// unspaced are the scripts that don't mark where a word ends.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

// appendWords appends a text's words, whatever their case. In Chinese and the like, any two characters in a row are one.
func appendWords(words []word, text string) []word {
	hash, letters := hashStart, 0
	end := func() {
		if letters > 0 {
			words = append(words, wordOf(hash, letters >= shortestTelling))
			hash, letters = hashStart, 0
		}
	}
	var previous rune // if it was unspaced
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf && lower[r] != 0:
			hash, letters = (hash^uint64(lower[r]))*hashPrime, letters+1
		case (r == '+' || r == '#') && letters == 1: // C, C++ and C# are three subjects
			hash, letters = (hash^uint64(r))*hashPrime, 2
		case r < utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsMark(r):
			end()
		case unicode.In(r, unspaced...):
			if end(); previous != 0 {
				words = append(words, wordOf(uint64(previous)<<32|uint64(r), true))
			}
			previous = r
			continue
		default:
			hash, letters = (hash^uint64(unicode.ToLower(r)))*hashPrime, letters+1
		}
		previous = 0
	}
	end()
	return words
}

func wordOf(hash uint64, telling bool) word {
	w := word(mix(hash)) &^ 1
	if telling {
		w |= 1
	}
	return w
}

// mix spreads a number evenly over 32 bits.
func mix(n uint64) uint32 {
	n = (n ^ n>>32) * 0x9e3779b97f4a7c15
	return uint32((n ^ n>>29) * 0xbf58476d1ce4e5b9 >> 32)
}

// spelling is a name without its case, and without the separators that people choose freely. 1.10 is not 11.0.
func spelling(name string) string {
	var out strings.Builder
	var previous rune
	separated := false
	for _, r := range strings.ToLower(name) {
		if strings.ContainsRune(" -_.", r) {
			separated = true
			continue
		}
		if separated && unicode.IsDigit(previous) && unicode.IsDigit(r) {
			out.WriteByte('.')
		}
		out.WriteRune(r)
		previous, separated = r, false
	}
	return out.String()
}

// A label is a hash of a name's, a title's or a description's spelling, or zero if there is none.
type label uint64

func labelOf(text string) label {
	if text = spelling(strings.Trim(text, " \n\"'")); text == "" {
		return 0
	}
	hash := hashStart
	for _, r := range text {
		hash = (hash ^ uint64(r)) * hashPrime
	}
	return label(hash | 1)
}

func (l label) is(other label) bool { return l != 0 && l == other }
