package dedupe

import (
	"cmp"
	"slices"
)

// These bound the work for one skill, however many share a template with it.
const (
	phraseKeys     = 24 // from each of its sketches
	mostPerKey     = 8
	mostCandidates = 8
	labelWeight    = 4 // a label in common counts for so many phrases
)

// An index finds the skills that have a label or a sampled phrase in common with one.
type index struct {
	entries []uint64 // a key above a skill's number, sorted
	votes   []float32
	voted   []int
}

func newIndex(profiles []*profile) *index {
	x := &index{entries: make([]uint64, 0, len(profiles)*(2*phraseKeys+4)), votes: make([]float32, len(profiles))}
	for i, p := range profiles {
		p.eachKey(func(key uint32, _ float32) { x.entries = append(x.entries, uint64(key)<<32|uint64(i)) })
	}
	slices.Sort(x.entries)
	x.entries = slices.Compact(x.entries)
	return x
}

func (p *profile) eachKey(visit func(key uint32, weight float32)) {
	for _, l := range []label{p.folder, p.name, p.title, p.description} {
		if l != 0 {
			visit(mix(uint64(l)), labelWeight)
		}
	}
	for _, s := range []sketch{p.bundle, p.document} {
		for _, hash := range s.hashes[:min(len(s.hashes), phraseKeys)] {
			visit(hash, 1)
		}
	}
}

// candidates returns the likeliest duplicates of p among the skills before number n. It is good until the next call.
// A key counts for less the more skills have it, so that a copy stands out from its template's family.
func (x *index) candidates(p *profile, n int) []int {
	x.voted = x.voted[:0]
	p.eachKey(func(key uint32, weight float32) {
		start, _ := slices.BinarySearch(x.entries, uint64(key)<<32)
		if x.entries[start] == uint64(key)<<32|uint64(n) { // as for most keys, no earlier skill has it
			return
		}
		holders, _ := slices.BinarySearch(x.entries[start:], uint64(key)<<32|uint64(n))
		for _, entry := range x.entries[start : start+min(holders, mostPerKey)] {
			i := int(uint32(entry))
			if x.votes[i] == 0 {
				x.voted = append(x.voted, i)
			}
			x.votes[i] += weight / float32(holders)
		}
	})
	slices.SortFunc(x.voted, func(a, b int) int { return cmp.Or(cmp.Compare(x.votes[b], x.votes[a]), a-b) })
	for _, i := range x.voted {
		x.votes[i] = 0
	}
	return x.voted[:min(len(x.voted), mostCandidates)]
}
