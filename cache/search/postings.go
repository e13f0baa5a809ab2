package search

import (
	"encoding/binary"
	"iter"
)

// postings are the documents that have a term, in order: for each, its distance
// from the one before as a varint, and a byte for how much it is about the term.
type postings struct {
	Data []byte
	Last int
}

func (p *postings) add(doc int, weight byte) {
	p.Data = append(binary.AppendUvarint(p.Data, uint64(doc-p.Last)), weight)
	p.Last = doc
}

func (p *postings) all() iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for doc, data := 0, p.Data; len(data) > 0; {
			distance, n := binary.Uvarint(data)
			if doc += int(distance); !yield(doc, data[n]) {
				return
			}
			data = data[n+1:]
		}
	}
}
