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

// Outline is the distinct lines of a SKILL.md, by hash. It leaves out the name, and what every skill has.
type Outline map[uint32]Line

// Line is one line of an outline.
type Line struct {
	size int
	// label marks the description and a heading with the skill's name. Whoever
	// renames or copies a skill rewrites those, so they count only if they are kept.
	label bool
}

// NewOutline outlines a SKILL.md.
func NewOutline(doc []byte) Outline {
	outline := Outline{}
	hash := fnv.New32a()
	var name []byte
	for line := range bytes.Lines(doc) {
		if value, ok := bytes.CutPrefix(line, []byte("name:")); ok {
			name = bytes.Trim(value, " \t\n\"'")
			continue
		}
		line, label := bytes.CutPrefix(line, []byte("description:"))
		if line = bytes.TrimSpace(line); len(line) == 0 || string(line) == "---" {
			continue
		}
		hash.Reset()
		hash.Write(line)
		outline[hash.Sum32()] = Line{len(line), label || line[0] == '#' && len(name) > 0 && bytes.Contains(line, name)}
	}
	return outline
}

// Has reports whether the outline has the line with this hash.
func (o Outline) Has(line uint32) bool { return o[line].size > 0 }

// HasBody reports whether the outline has anything besides labels.
func (o Outline) HasBody() bool {
	for _, line := range o {
		if !line.label {
			return true
		}
	}
	return false
}

// Likeness is how much of one outline is in another.
type Likeness struct {
	Shared    int     // in bytes, labels aside
	Contains  bool    // it has every line of the other
	OfOther   float64 // what they share, as a fraction of the other
	OfShorter float64 // near 1 if one contains the other
	OfLonger  float64 // near 1 if they are mostly equal
}

// Compare measures how alike two outlines are.
func (o Outline) Compare(other Outline) Likeness {
	like := Likeness{Contains: len(other) > 0}
	var both, mine, theirs float64
	for hash, line := range o {
		if !other.Has(hash) && !line.label {
			mine += float64(line.size)
		}
	}
	for hash, line := range other {
		switch like.Contains = like.Contains && o.Has(hash); {
		case o.Has(hash) && line.label:
			both += float64(line.size)
		case o.Has(hash):
			both, like.Shared = both+float64(line.size), like.Shared+line.size
		case !line.label:
			theirs += float64(line.size)
		}
	}
	if both > 0 {
		like.OfOther, like.OfShorter, like.OfLonger = both/(both+theirs), both/(both+min(mine, theirs)), both/(both+max(mine, theirs))
	}
	return like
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
		if line := uint32(p >> 32); outline.Has(line) {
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
