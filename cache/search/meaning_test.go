package search

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// thesaurus is a model that knows that paperwork is about PDFs.
type thesaurus struct {
	mu      sync.Mutex
	sent    []string
	delay   time.Duration
	err     error
	padding int
}

func (m *thesaurus) embed(ctx context.Context, texts []string) (vectors [][]float32, _ error) {
	select {
	case <-time.After(m.delay):
	case <-ctx.Done():
		return nil, errors.New("too slow")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = append(m.sent, texts...)
	for _, text := range texts {
		v := []float32{0, 1}
		if strings.Contains(text, "PDF") || strings.Contains(text, "paperwork") {
			v = []float32{1, 0}
		}
		vectors = append(vectors, append(v, make([]float32, m.padding)...))
	}
	return vectors, m.err
}

func (m *thesaurus) take() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	sent := m.sent
	m.sent = nil
	return sent
}

func (m *thesaurus) want(t *testing.T, s *Searcher, query, note string, want ...string) {
	t.Helper()
	hits, got, err := s.SearchWith(t.Context(), Model{"thesaurus", m.embed}, query, 1)
	if check(t, err); !slices.Equal(names(hits), want) || !strings.Contains(got, note) || note == "" && got != "" {
		t.Errorf("%q finds %v with the note %q, want %v and %q", query, names(hits), got, want, note)
	}
}

func TestEachSkillIsEmbeddedOnce(t *testing.T) {
	library, dir, m := workshop(), t.TempDir(), &thesaurus{}
	s := open(t, library, dir)
	m.want(t, s, "paperwork", "", "pdf-forms")
	s.Close()
	m.take()
	library.add("websocket", "Publish to MQTT brokers.", "")
	m.want(t, open(t, library, dir), "paperwork", "", "pdf-forms")
	if sent := slices.Sorted(slices.Values(m.take())); !slices.Equal(sent, []string{"paperwork", "websocket: Publish to MQTT brokers."}) {
		t.Errorf("after a restart and an edit, the model got %q", sent)
	}
}

func TestPrivateSkillsAndSecretsAreNotSent(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	library, m := workshop(), &thesaurus{}
	library.put("marked", "---\ndescription: Otters.\nprivate: true\n---\n")
	library.add("chosen", "Badgers.", "")
	library.add("careless", "Log in with "+token, "Weasels.")
	library.private = "chosen"
	s := open(t, library, t.TempDir())
	m.want(t, s, "fill in PDF forms with "+token, "", "pdf-forms")
	sent := strings.Join(m.take(), "\n")
	for _, text := range []string{"marked", "Otters", "chosen", "Badgers", "Weasels", token} {
		if strings.Contains(sent, text) {
			t.Errorf("the model got %q", text)
		}
	}
	m.want(t, s, "otters", "", "marked")
}

func TestAModelThatFailsLeavesTheRankingByWords(t *testing.T) {
	for note, m := range map[string]*thesaurus{"refused": {err: errors.New("refused")}, "too slow": {delay: time.Hour}} {
		synctest.Test(t, func(t *testing.T) {
			s := open(t, workshop(), t.TempDir())
			m.want(t, s, "backfill", note, "db-migration")
			start := time.Now()
			if m.want(t, s, "backfill", note, "db-migration"); time.Since(start) > 0 {
				t.Error("the next search waited for it again")
			}
			time.Sleep(2 * idleAfter)
			new(thesaurus).want(t, s, "paperwork", "", "pdf-forms")
		})
	}
}

func TestALargeLibraryIsEmbeddedInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, m := open(t, warehouse(), t.TempDir()), &thesaurus{delay: 700 * time.Millisecond}
		m.want(t, s, "paperwork", "yet to be embedded")
		time.Sleep(idleAfter / 2)
		m.want(t, s, "paperwork", "", "pdf-forms")
	})
}

func TestAModelThatChangesIsAskedAgain(t *testing.T) {
	s, m := open(t, workshop(), t.TempDir()), &thesaurus{}
	m.want(t, s, "paperwork", "", "pdf-forms")
	m.padding = 3
	m.want(t, s, "backfill", "changed in length", "db-migration")
	m.want(t, s, "paperwork", "", "pdf-forms")
}
