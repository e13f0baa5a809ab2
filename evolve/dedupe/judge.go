package dedupe

import "math"

// The more that two skills' headings agree, the less their texts need to.
const (
	leastVocabulary = 0.25 // with one name: of the words that they use most
	leastInherited  = 0.3  // with one name, title or description: of the shorter's phrases, in whichever files
	leastShared     = 0.5  // with none of those: of the phrases in both SKILL.md files
)

// alike reports whether two skills are for the same job.
func alike(a, b *profile) bool {
	named := a.name.is(b.name) || a.name.is(b.folder) || a.folder.is(b.name)
	shared, _ := a.document.compare(b.document)
	_, inherited := a.bundle.compare(b.bundle)
	switch {
	case a.folder.is(b.folder):
		return inherited >= leastInherited || vocabulary(a, b) >= leastVocabulary
	case named: // perhaps only because a template's name was left in both
		apart := ownSubject(a, b, inHeading) && ownSubject(b, a, inHeading)
		return !apart && (inherited >= leastInherited || vocabulary(a, b) >= leastVocabulary)
	case shared >= leastShared, inherited >= leastInherited && (a.title.is(b.title) || a.description.is(b.description)):
		return !siblings(a, b, shared)
	}
	return false
}

// siblings reports whether two skills with much text in common have it from a template, filled in for two subjects.
// It looks at the pair alone, so it holds however few of the family a library has.
func siblings(a, b *profile, shared float64) bool {
	if ownSubject(a, b, inHeading) || ownSubject(b, a, inHeading) {
		return true
	}
	// A fork's description has new words too, but either on one side alone, or in a SKILL.md that was rewritten.
	return shared >= leastTemplated && ownSubject(a, b, inDescription) && ownSubject(b, a, inDescription)
}

const (
	leastTemplated = 0.25
	leastMentions  = 2
	// Under one title or none, a subject needs a further mention for each so many words. Fewer are a renamed copy's of its name.
	wordsPerMention = 150
)

// ownSubject reports whether a introduces itself by a word that it keeps using, and that b does not.
func ownSubject(a, b *profile, at place) bool {
	need := leastMentions
	if a.title == b.title {
		need += min(a.length, b.length) / wordsPerMention
	}
	for _, t := range a.terms {
		if t.place >= at && int(t.count) >= need {
			if b.term(t.word).place < t.place && int(t.count) >= 2*b.uses(t.word)+need {
				return true
			}
		}
	}
	return false
}

// vocabulary is the cosine of two skills' telling terms.
func vocabulary(a, b *profile) float64 {
	const leastWeight = 12 // or two short texts would be alike for their name alone
	return dot(a, b) / max(math.Sqrt(dot(a, a)*dot(b, b)), leastWeight)
}

func dot(a, b *profile) (sum float64) {
	for _, t := range a.terms {
		if t.word.telling() {
			sum += math.Log1p(float64(t.count)) * math.Log1p(float64(b.term(t.word).count))
		}
	}
	return sum
}
