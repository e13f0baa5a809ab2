package dedupe

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// These bound the size of a profile, about 1.5 KB for most, and the work of making one.
const (
	bundleSample   = 96
	documentSample = 32
	mostTerms      = 96
	mostText       = 128 << 10
)

// A profile is what is kept of a skill for comparing it, so that no text is read twice.
type profile struct {
	copies                           []syncd.Skill // it stands for all of an exact group
	folder, name, title, description label
	bundle, document                 sketch // of all its text, and of its SKILL.md
	terms                            []term // sorted by word
	lesser                           lesser
	length                           int // in words
}

// A term is a word that introduces a skill, or that the skill uses often.
type term struct {
	word  word
	count uint16
	place place
}

// lesser is the words that a skill repeats, but not enough to be among its terms.
type lesser struct {
	words []uint16 // a part of each hash, sorted
	most  uint16   // uses of any one
}

func (w word) short() uint16 { return uint16(w >> 16) }

func lesserOf(terms []term) lesser {
	l := lesser{words: make([]uint16, len(terms))}
	for i, t := range terms {
		l.words[i], l.most = t.word.short(), max(l.most, t.count)
	}
	slices.Sort(l.words)
	return l
}

// A place is the most prominent one that a word has.
type place uint8

const (
	inText place = iota
	inDescription
	inHeading // the name or the title
)

// scratch is the memory for making one profile.
type scratch struct {
	words  []word
	counts map[word]int
	terms  []term
}

var scratches = sync.Pool{New: func() any { return &scratch{counts: map[word]int{}} }}

func profileOf(copies []syncd.Skill, blobs skill.Blobs) (*profile, error) {
	s := copies[0]
	data, err := blobs.Blob(s.Files.Get(skill.Entrypoint).Hash)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	d := split(string(data[:min(len(data), mostText)]))
	p := &profile{copies: copies, folder: labelOf(s.Name), name: labelOf(d.name), title: labelOf(d.title), description: labelOf(d.description)}
	m := scratches.Get().(*scratch)
	defer scratches.Put(m)
	m.words = appendWords(appendWords(appendWords(m.words[:0], d.description), d.title), d.body)
	p.document = sketchOf(m.words, documentSample)
	room := int64(mostText - len(data))
	for _, f := range s.Files {
		if f.Path == skill.Entrypoint || f.Size > room || isLicence(f) {
			continue
		}
		if data, err = blobs.Blob(f.Hash); err != nil {
			return nil, fmt.Errorf("%s/%s: %w", s.Name, f.Path, err)
		}
		if room -= f.Size; utf8.Valid(data) {
			m.words = appendWords(m.words, string(data))
		}
	}
	p.bundle, p.length = sketchOf(m.words, bundleSample), len(m.words)
	p.terms, p.lesser = m.chooseTerms(strings.Join([]string{s.Name, d.name, d.title}, "\n"), d.description)
	return p, nil
}

func isLicence(f skill.File) bool {
	name := strings.ToLower(path.Base(f.Path))
	return strings.HasPrefix(name, "licen") || strings.HasPrefix(name, "copying") || strings.HasPrefix(name, "notice")
}

// chooseTerms takes the heading's words, and then the most used, of which the description's go first.
func (m *scratch) chooseTerms(heading, description string) ([]term, lesser) {
	clear(m.counts)
	for _, w := range m.words {
		m.counts[w]++
	}
	m.terms = m.terms[:0]
	take := func(w word, at place) {
		if n, seen := m.counts[w], m.counts[w] < 0; !seen && (at == inHeading || n > 1) {
			m.terms, m.counts[w] = append(m.terms, term{w, uint16(min(n, math.MaxUint16)), at}), -1
		}
	}
	for _, w := range appendWords(nil, heading) {
		take(w, inHeading)
	}
	for _, w := range appendWords(nil, description) {
		take(w, inDescription)
	}
	for w := range m.counts {
		take(w, inText)
	}
	slices.SortFunc(m.terms, func(a, b term) int {
		return cmp.Or(int(b.place)-int(a.place), int(b.count)-int(a.count), cmp.Compare(a.word, b.word))
	})
	terms := slices.Clone(m.terms[:min(len(m.terms), mostTerms)])
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.word, b.word) })
	return terms, lesserOf(m.terms[len(terms):])
}

// term returns the zero term for a word that is not among the terms.
func (p *profile) term(w word) term {
	if i, found := slices.BinarySearchFunc(p.terms, w, func(t term, w word) int { return cmp.Compare(t.word, w) }); found {
		return p.terms[i]
	}
	return term{}
}

// uses returns how often the skill uses a word at most, or 0 if it does not repeat it.
func (p *profile) uses(w word) int {
	if t := p.term(w); t.word == w {
		return int(t.count)
	}
	if _, found := slices.BinarySearch(p.lesser.words, w.short()); found {
		return int(p.lesser.most)
	}
	return 0
}
