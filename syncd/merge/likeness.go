package merge

import (
	"bytes"
	"cmp"
	"hash/fnv"
	"maps"
	"slices"
)

const (
	sketchSize    = 16
	maxCandidates = 8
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
	return Likeness{shared / min(mine, theirs), shared / max(mine, theirs)}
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
	items  []T
	byLine map[uint32][]int32
}

// Len is the number of items.
func (x *Index[T]) Len() int { return len(x.items) }

// Add files item under the sketch of its text.
func (x *Index[T]) Add(sketch Sketch, item T) {
	if x.byLine == nil {
		x.byLine = map[uint32][]int32{}
	}
	for _, line := range sketch {
		x.byLine[line] = append(x.byLine[line], int32(len(x.items)))
	}
	x.items = append(x.items, item)
}

// Candidates returns the few items that share the most telling lines with outline, best first.
func (x *Index[T]) Candidates(outline Outline) []T {
	scores := map[int32]int{}
	for line := range outline {
		// A line that many texts have says little, and a few of them stand for the rest.
		holders := x.byLine[line]
		for _, i := range holders[:min(len(holders), 4*maxCandidates)] {
			scores[i] += 1 + 1000/len(holders)
		}
	}
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b int32) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	var best []T
	for _, i := range ranked[:min(len(ranked), maxCandidates)] {
		best = append(best, x.items[i])
	}
	return best
}
