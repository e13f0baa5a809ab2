package search

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"skillclaw/fs/skill"
)

// shelf is a Library in memory.
type shelf struct {
	mu      sync.Mutex
	docs    map[string]Doc
	blobs   map[skill.Hash][]byte
	changed bool
	reads   int
	private string
}

func newShelf() *shelf { return &shelf{docs: map[string]Doc{}, blobs: map[skill.Hash][]byte{}} }

func (s *shelf) put(name, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hash := skill.Sum([]byte(text))
	s.docs[name], s.blobs[hash], s.changed = Doc{Name: name, Hash: hash}, []byte(text), true
}

func (s *shelf) add(name, description, body string) {
	s.put(name, fmt.Sprintf("---\nname: %s\ndescription: %q\n---\n%s\n", name, description, body))
}

func (s *shelf) remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.docs, name)
	s.changed = true
}

func (s *shelf) Blob(hash skill.Hash) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reads++; s.blobs[hash] == nil {
		return nil, skill.ErrNoBlob
	}
	return s.blobs[hash], nil
}

func (s *shelf) Docs(_ context.Context, ifChanged bool) ([]Doc, skill.Blobs, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ifChanged && !s.changed {
		return nil, nil, nil
	}
	s.changed = false
	return slices.SortedFunc(maps.Values(s.docs), func(a, b Doc) int { return strings.Compare(a.Name, b.Name) }), s, nil
}

func (s *shelf) Private(_ context.Context, name string) (bool, error) { return name == s.private, nil }

func (s *shelf) update(t testing.TB, x *Index) (read int) {
	docs, _, _ := s.Docs(t.Context(), false)
	read, err := x.Update(t.Context(), docs, s)
	check(t, err)
	return read
}

func (s *shelf) index(t testing.TB) *Index {
	var x Index
	s.update(t, &x)
	return &x
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(t testing.TB, x *Index, query string) []Hit {
	t.Helper()
	hits, err := x.Search(query, 5)
	check(t, err)
	return hits
}

func names(hits []Hit) (list []string) {
	for _, h := range hits {
		list = append(list, h.Name)
	}
	return list
}
