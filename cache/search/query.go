package search

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// query is what to look for.
type query struct {
	terms []term
	name  string // the whole query, if it could be a skill's name
}

type term struct {
	text   string
	weight float64
	own    bool    // it is a word of the query, and not derived from one
	rarity float64 // BM25's idf, known once the term has been scored
}

// What a term counts for, beside a word of the query.
const (
	partWeight      = 0.5 // of a camelCase word
	openingWeight   = 0.3
	characterWeight = 0.4 // one Chinese character
)

// mostTerms bounds the time that a long query takes.
const mostTerms = 64

func (x *Index) parse(text string) (q query) {
	found := map[string]term{}
	add := func(text string, weight float64, own bool) {
		if text != "" {
			found[text] = term{text: text, weight: max(weight, found[text].weight), own: own || found[text].own}
		}
	}
	for _, p := range passages(text) {
		previous := ""
		for word := range words(p.text) {
			weight, characters := p.weight, unspacedLength(word)
			if characters == 1 {
				weight *= characterWeight
			}
			for i, t := range terms(word) {
				if i == 1 {
					weight *= partWeight
				}
				add(t, weight, i == 0 && characters != 1)
				add(opening(t), weight*openingWeight, false)
			}
			// One writes "web socket" and another "websocket".
			if previous != "" && characters == 0 && p.weight > background {
				add(stem(previous+word), p.weight*partWeight, false)
			}
			previous = word
		}
	}
	q.terms = slices.SortedFunc(maps.Values(found), func(a, b term) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), strings.Compare(a.text, b.text))
	})
	q.terms = slices.DeleteFunc(q.terms, func(t term) bool { return !t.own && x.terms[t.text] == nil })
	q.terms = q.terms[:min(len(q.terms), mostTerms)]
	if name := strings.TrimSpace(text); !strings.ContainsAny(name, " \n") {
		q.name = name
	}
	return q
}

// coveredBy reports whether a text has two of the query's words, and a good share of what is rare in it.
func (q query) coveredBy(text string) bool {
	const share = 0.35
	has := map[string]bool{}
	for word := range words(text) {
		for _, t := range terms(word) {
			has[t] = true
		}
	}
	var shared int
	var covered, total float64
	for _, t := range q.terms {
		if !t.own {
			continue
		}
		worth := t.weight * t.rarity
		if has[t.text] {
			covered += worth
			if t.weight > 0.25 {
				shared++
			}
		} else if unspacedLength(t.text) > 0 {
			worth /= 3 // most pairs of characters are not words
		}
		total += worth
	}
	return shared >= 2 && covered >= share*total
}
