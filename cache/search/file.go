package search

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"path/filepath"

	"skillclaw/platform/durable"
)

// format must change whenever a document would be indexed differently.
const format = 1

const indexFile = "index"

type savedIndex struct {
	Docs  []Doc
	Terms map[string]*postings
}

func (x *Index) save(dir string) error {
	x.compact()
	return save(filepath.Join(dir, indexFile), savedIndex{Docs: x.docs, Terms: x.terms})
}

// loadIndex returns an empty index if there is no sound one on disk.
func loadIndex(dir string) *Index {
	var saved savedIndex
	if !load(filepath.Join(dir, indexFile), &saved) || saved.Terms == nil {
		return &Index{}
	}
	x := &Index{docs: saved.Docs, terms: saved.Terms, ids: make(map[Doc]int, len(saved.Docs))}
	for id, doc := range x.docs {
		x.ids[doc] = id
	}
	return x
}

// checksum covers the format too, so that a file of another version reads as a damaged one.
func checksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.Update(format, crc32.IEEETable, data))
}

func save(path string, value any) error {
	var out bytes.Buffer
	if err := gob.NewEncoder(&out).Encode(value); err != nil {
		return err
	}
	return durable.WriteFile(path, append(out.Bytes(), checksum(out.Bytes())...), 0o600)
}

func load(path string, value any) bool {
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	return err == nil && end > 0 && bytes.Equal(data[end:], checksum(data[:end])) &&
		gob.NewDecoder(bytes.NewReader(data[:end])).Decode(value) == nil
}
