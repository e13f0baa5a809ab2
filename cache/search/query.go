package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// query is what to look for.
type query struct {
	terms  []term
	skills int    // in the library
	name   string // the whole query, if it could be a skill's name
}

type term struct {
	text   string
	weight float64
	own    bool    // it is a word of the task, and not derived from one
	rarity float64 // known once the term has been scored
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
	q.skills = len(x.ids)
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
				add(t, weight, i == 0 && characters != 1 && p.weight >= prominent)
				add(opening(t), weight*openingWeight, false)
			}
			// One writes "web socket" and another "websocket".
			if previous != "" && characters == 0 && p.weight >= prominent {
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

// coveredBy reports whether a text shares enough with the task: two words or more, which together
// are rare enough to single out a skill, and are either a fair part of the task or many and twice that rare.
func (q query) coveredBy(text string) bool {
	const fairPart = 0.3
	has := Stems(text)
	var shared int
	var covered, total float64
	for _, t := range q.terms {
		switch {
		case !t.own:
		case has[t.text]:
			shared, covered, total = shared+1, covered+t.rarity, total+t.rarity
		case unspacedLength(t.text) > 0:
			total += t.rarity / 3 // most pairs of characters are not words
		default:
			total += t.rarity
		}
	}
	unique := rarity(1, q.skills)
	return shared >= 2 && covered >= unique && (covered >= fairPart*total || shared >= 4 && covered >= 2*unique)
}

// rarity is BM25's idf, for a term that some of all the skills have. One that none has is no rarer than one that one has.
func rarity(some, all int) float64 {
	some = max(some, 1)
	return math.Log(1 + (float64(all-some)+0.5)/(float64(some)+0.5))
}
