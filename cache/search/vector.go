package search

import (
	"math"
	"slices"
)

// vector is an embedding in a quarter of the room.
type vector struct {
	Parts []byte  // each an int8
	Scale float32 // brings it to a length of 1
}

func quantize(embedding []float32) vector {
	var largest, squares float64
	for _, part := range embedding {
		largest = max(largest, math.Abs(float64(part)))
	}
	v := vector{Parts: make([]byte, len(embedding))}
	if largest == 0 {
		return v
	}
	for i, part := range embedding {
		rounded := math.Round(float64(part) / largest * math.MaxInt8)
		v.Parts[i], squares = byte(int8(rounded)), squares+rounded*rounded
	}
	v.Scale = float32(1 / math.Sqrt(squares))
	return v
}

func (v vector) cosine(other vector) float32 {
	var sum int
	for i, part := range other.Parts[:len(v.Parts)] {
		sum += int(int8(part)) * int(int8(v.Parts[i]))
	}
	return float32(sum) * v.Scale * other.Scale
}

// vectors are one model's embeddings of the library.
type vectors struct {
	Model   string
	ByDoc   map[Doc]vector
	unsaved bool
}

// fit forgets the vectors if they are of another length than v, as when a server has changed the model behind a name.
func (vs *vectors) fit(v vector) bool {
	for _, other := range vs.ByDoc {
		if len(other.Parts) == len(v.Parts) {
			break
		}
		clear(vs.ByDoc)
		return false
	}
	return true
}

// fuse adds nearness in meaning to the scores for words. Each counts from 0 to 1: for nearness,
// from the library's mean to its best. A skill with no vector has its words counted twice.
func (vs *vectors) fuse(scores []float32, docs []Doc, query vector) {
	cosines := make([]float32, len(docs))
	var sum, count, nearest float32
	for id, doc := range docs {
		cosines[id] = float32(math.NaN())
		if v, ok := vs.ByDoc[doc]; ok {
			cosines[id] = query.cosine(v)
			sum, count, nearest = sum+cosines[id], count+1, max(nearest, cosines[id])
		}
	}
	if count == 0 {
		return
	}
	const tiny = 1e-6 // against dividing by zero
	best, mean := max(slices.Max(scores), tiny), sum/count
	for id, cosine := range cosines {
		words := scores[id] / best
		meaning := words
		if !math.IsNaN(float64(cosine)) {
			meaning = max(cosine-mean, 0) / max(nearest-mean, tiny)
		}
		scores[id] = words + meaning
	}
}
