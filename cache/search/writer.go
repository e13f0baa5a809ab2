package search

import (
	"math"
	"strings"

	"skillclaw/fs/skill"
)

// text is a SKILL.md in its parts.
type text struct {
	skill.Header
	body string
}

func readText(doc Doc, blobs skill.Blobs) (text, error) {
	const longestBody = 32 << 10 // a skill has said what it is about by then
	data, err := blobs.Blob(doc.Hash)
	if err != nil {
		return text{}, err
	}
	header, err := skill.ParseHeader(data)
	body := string(data[:min(len(data), longestBody)])
	if err != nil {
		return text{skill.Header{Private: true}, body}, nil // there is no telling that it isn't
	}
	_, body, _ = strings.Cut(body, "\n---")
	return text{header, body}, nil
}

// A field is a part of a skill. Its usual length is fixed, where BM25 takes the
// library's mean, so that no document's entries depend on any other's.
type field struct {
	weight   float64 // of one occurrence
	usual    float64 // length in bytes
	dilution float64 // how much a greater length counts against it: BM25's b
	openings bool
}

var (
	nameField        = field{weight: 4, usual: 20, dilution: 0.3, openings: true}
	descriptionField = field{weight: 2, usual: 200, dilution: 0.5, openings: true}
	categoryField    = field{weight: 1, usual: 20}
	bodyField        = field{weight: 0.25, usual: 5000, dilution: 0.6}
)

// saturation is the weighted count at which a term gives half of what it can: BM25's k1.
const saturation = 2

// writer adds documents to an index. It stems each distinct word once.
type writer struct {
	index   *Index
	byWord  map[string][]*tally
	byTerm  map[string]*tally
	counted []*tally
}

// tally counts a term in the document at hand.
type tally struct {
	postings *postings
	opening  string
	count    float64
}

func newWriter(x *Index) *writer {
	return &writer{index: x, byWord: map[string][]*tally{}, byTerm: map[string]*tally{}}
}

func (w *writer) add(doc Doc, t text) {
	w.count(nameField, doc.Name)
	w.count(descriptionField, t.Description)
	w.count(categoryField, doc.Category)
	w.count(bodyField, t.body)
	id := len(w.index.docs)
	w.index.docs, w.index.ids[doc] = append(w.index.docs, doc), id
	for _, t := range w.counted {
		t.postings.add(id, byte(math.Ceil(math.MaxUint8*t.count/(t.count+saturation))))
		t.count = 0
	}
	w.counted = w.counted[:0]
}

func (w *writer) count(f field, text string) {
	weight := f.weight / (1 - f.dilution + f.dilution*float64(len(text))/f.usual)
	for word := range words(text) {
		for _, t := range w.tallies(word) {
			w.raise(t, weight)
			if f.openings && t.opening != "" {
				w.raise(w.tally(t.opening), weight)
			}
		}
	}
}

func (w *writer) raise(t *tally, weight float64) {
	if t.count == 0 {
		w.counted = append(w.counted, t)
	}
	t.count += weight
}

func (w *writer) tallies(word string) []*tally {
	found, ok := w.byWord[word]
	if !ok && len(word) <= longestWord {
		word = strings.Clone(word) // or the index would keep the whole document alive
		for _, term := range terms(word) {
			found = append(found, w.tally(term))
		}
		w.byWord[word] = found
	}
	return found
}

func (w *writer) tally(term string) *tally {
	t := w.byTerm[term]
	if t == nil {
		if w.index.terms[term] == nil {
			w.index.terms[term] = &postings{}
		}
		t = &tally{postings: w.index.terms[term], opening: opening(term)}
		w.byTerm[term] = t
	}
	return t
}
