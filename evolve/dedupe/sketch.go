package dedupe

import (
	"math"
	"slices"
)

// A sketch is the smallest hashes of a text's phrases, sorted. Up to its last, it is a fair sample of them.
type sketch struct {
	hashes []uint32
	limit  uint32 // it has every hash up to this
}

const phraseLength = 3 // words

func sketchOf(words []word, size int) sketch {
	hashes, limit := make([]uint32, 0, 2*size), uint32(math.MaxUint32)
	trim := func() {
		slices.Sort(hashes)
		if hashes = slices.Compact(hashes); len(hashes) > size {
			hashes, limit = hashes[:size], hashes[size-1]
		}
	}
	for end := phraseLength; end <= len(words); end++ {
		phrase := hashStart
		for _, w := range words[end-phraseLength : end] {
			phrase = (phrase ^ uint64(w)) * hashPrime
		}
		if hash := mix(phrase); hash < limit {
			if hashes = append(hashes, hash); len(hashes) == cap(hashes) {
				trim()
			}
		}
	}
	trim()
	return sketch{slices.Clone(hashes), limit}
}

// leastSample keeps a few phrases in common from counting as all of a short text.
const leastSample = 12

// compare estimates the phrases that two texts share: as a part of all their phrases, and of the shorter's.
func (s sketch) compare(other sketch) (ofBoth, ofShorter float64) {
	a, b := s.upTo(other.limit), other.upTo(s.limit)
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			i, j, shared = i+1, j+1, shared+1
		}
	}
	return float64(shared) / float64(max(len(a)+len(b)-shared, 1)), float64(shared) / float64(max(min(len(a), len(b)), leastSample))
}

func (s sketch) upTo(limit uint32) []uint32 {
	n, found := slices.BinarySearch(s.hashes, limit)
	if found {
		n++
	}
	return s.hashes[:n]
}
