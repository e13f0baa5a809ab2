package merge

import (
	"bytes"
	"cmp"
	"hash/fnv"
	"maps"
	"math"
	"slices"
)

const (
	sketchSize    = 16
	maxCandidates = 8
	maxUnsorted   = 4096
)

// Outline is the distinct lines of a SKILL.md, as the hash and length of each.
// It leaves out what a rename changes and what every skill has.
type Outline map[uint32]int

// NewOutline outlines a SKILL.md.
func NewOutline(doc []byte) Outline {
	outline := Outline{}
	hash := fnv.New32a()
	for line := range bytes.Lines(doc) {
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("description:")))
		if len(line) == 0 || string(line) == "---" || bytes.HasPrefix(line, []byte("name:")) {
			continue
		}
		hash.Reset()
		hash.Write(line)
		outline[hash.Sum32()] = len(line)
	}
	return outline
}

// Likeness is the text that two outlines share, as a fraction of each.
type Likeness struct {
	Shared    int     // bytes
	OfOther   float64 // of the outline that was compared with
	OfShorter float64 // near 1 if one contains the other
	OfLonger  float64 // near 1 if they are mostly equal
}

// Compare measures how alike two outlines are.
func (o Outline) Compare(other Outline) Likeness {
	var shared, mine, theirs float64
	for line, size := range o {
		mine += float64(size)
		shared += float64(other[line])
	}
	for _, size := range other {
		theirs += float64(size)
	}
	if shared == 0 {
		return Likeness{}
	}
	return Likeness{int(shared), shared / theirs, shared / min(mine, theirs), shared / max(mine, theirs)}
}

// Sketch is a small sample of an outline's lines, enough to find its relatives.
type Sketch []uint32

// Sketch samples the outline. The smallest hashes are a random sample, and the same one for equal texts.
func (o Outline) Sketch() Sketch {
	lines := slices.Sorted(maps.Keys(o))
	return slices.Clone(lines[:min(len(lines), sketchSize)])
}

// Index finds the texts that may be like a given one without reading them all.
type Index[T any] struct {
	items []T
	// postings are a line's hash in the high half and an item's number in the low.
	postings []uint64
	sorted   int // so many are in order; the rest were added since
}

// Len is the number of items.
func (x *Index[T]) Len() int { return len(x.items) }

// Add files item under the sketch of its text.
func (x *Index[T]) Add(sketch Sketch, item T) {
	for _, line := range sketch {
		x.postings = append(x.postings, uint64(line)<<32|uint64(len(x.items)))
	}
	x.items = append(x.items, item)
}

// Candidates returns the few items that share the most telling lines with outline, best first.
func (x *Index[T]) Candidates(outline Outline) []T {
	if len(x.postings)-x.sorted > maxUnsorted {
		slices.Sort(x.postings)
		x.sorted = len(x.postings)
	}
	recent := map[uint32][]uint64{}
	for _, p := range x.postings[x.sorted:] {
		if line := uint32(p >> 32); outline[line] > 0 {
			recent[line] = append(recent[line], p)
		}
	}
	scores := map[uint32]int{}
	for line := range outline {
		// A line that many texts have says little, and a few of them stand for the rest.
		from, _ := slices.BinarySearch(x.postings[:x.sorted], uint64(line)<<32)
		to, _ := slices.BinarySearch(x.postings[:x.sorted], uint64(line)<<32|math.MaxUint32)
		for _, holders := range [][]uint64{x.postings[from:to], recent[line]} {
			for _, p := range holders[:min(len(holders), 4*maxCandidates)] {
				scores[uint32(p)] += 1 + 1000/(to-from+len(recent[line]))
			}
		}
	}
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	var best []T
	for _, i := range ranked[:min(len(ranked), maxCandidates)] {
		best = append(best, x.items[i])
	}
	return best
}
