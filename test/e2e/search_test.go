//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"skillclaw/test/rig"
)

func described(name, description string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\nDo it with care.\n", name, description)
}

// stock gives a machine three unrelated skills.
func stock(m *rig.Machine) {
	m.Claude.Write("pdf-forms/SKILL.md", described("pdf-forms", "Fill in PDF forms and extract their tables."))
	m.Claude.Write("db-migration/SKILL.md", described("db-migration", "Change a PostgreSQL schema without downtime."))
	m.Claude.Write("weekly/SKILL.md", described("weekly", "根据提交记录整理工作周报"))
	m.Sync()
}

// found returns the names that a search gives, in order.
func found(m *rig.Machine, args ...string) string {
	var hits []rig.Listed
	m.JSON(&hits, append([]string{"skills", "search"}, args...)...)
	var names []string
	for _, h := range hits {
		names = append(names, h.Name)
	}
	return strings.Join(names, " ")
}

func TestSearchFollowsTheLibrary(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.Plain)
	wantEqual(t, "an empty library's hits", m.MustRun("skills", "search", "pdf", "--json"), "[]\n")
	stock(m)
	var hits []rig.Listed
	m.JSON(&hits, "skills", "search", "extracting", "a", "table")
	wantEqual(t, "the hits", fmt.Sprint(hits), fmt.Sprint([]rig.Listed{m.List()["pdf-forms"]}))
	wantEqual(t, "two hits", found(m, "postgres schema for pdf"), "db-migration pdf-forms")
	wantEqual(t, "the first", found(m, "postgres schema for pdf", "--limit", "1"), "db-migration")
	wantEqual(t, "Chinese", found(m, "帮我写周报"), "weekly")
	wantText(t, m.MustRun("skills", "search", "pdf"), "pdf-forms", "extract their tables.", "skills show NAME")
	wantText(t, m.MustRun("skills", "search", "zebra"), "No skill matches")
	wantText(t, m.Fail("skills", "search", " "), "no words")
	wantText(t, m.Fail("skills", "search", "pdf", "--limit", "0"), "at least 1")

	m.Claude.Write("weekly/SKILL.md", described("weekly", "Count the zebras."))
	m.Sync()
	m.MustRun("skills", "remove", "pdf-forms")
	wantEqual(t, "after the changes", found(m, "zebra pdf"), "weekly")
	m.Stop()
	wantEqual(t, "with no daemon", found(m, "zebra pdf"), "weekly")
}

func TestAPurgeErasesTheSearchIndex(t *testing.T) {
	t.Parallel()
	const word = "xqzzyk"
	m := solo(t, rig.Plain)
	for i := range 200 { // enough for the index to be saved
		m.Claude.Add(fmt.Sprint("skill-", i))
	}
	m.Sync()
	m.Claude.Edit("skill-7", 1, "The door code is "+word+".")
	m.Sync()
	wantEqual(t, "the hits", found(m, word), "skill-7")
	wantTrace(t, m.State.Sub("derived"), word)
	m.MustRun("skills", "purge", "skill-7", "2")
	m.Sync()
	wantNoTrace(t, m.State, word)
	wantEqual(t, "the hits", found(m, word), "")
	m.Stop()
	wantNoTrace(t, m.State, word)
}

// embedder is an endpoint that knows that paperwork is about PDFs.
type embedder struct {
	*httptest.Server
	mu  sync.Mutex
	got strings.Builder
}

func startEmbedder(t *testing.T) *embedder {
	e := &embedder{}
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		fmt.Fprintln(&e.got, r.URL.Path, r.Header.Get("Authorization"), string(body))
		e.mu.Unlock()
		var in struct{ Input []string }
		_ = json.Unmarshal(body, &in)
		var data []object
		for i, text := range in.Input {
			vector := []float32{0, 1}
			if strings.Contains(text, "PDF") || strings.Contains(text, "paperwork") {
				vector = []float32{1, 0}
			}
			data = append(data, object{"index": i, "embedding": vector})
		}
		fmt.Fprint(w, marshal(object{"data": data}))
	}))
	t.Cleanup(e.Close)
	return e
}

// take returns the requests since the last call.
func (e *embedder) take() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.got.Reset()
	return e.got.String()
}

func TestEmbeddingsImproveASearchOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	m, e := solo(t, rig.Plain), startEmbedder(t)
	stock(m)
	m.MustRun("skills", "private", "db-migration")
	m.Configure("llm.api_base", e.URL+"/v1", "llm.api_key", providerKey, "skills.embedding.model", "tiny")
	wantEqual(t, "the hits by default", found(m, "paperwork"), "")
	wantEqual(t, "what was sent by default", e.take(), "")

	m.Configure("skills.retrieval_mode", "embedding")
	rig.Eventually(t, func() error { // a search waits only so long
		if got := found(m, "paperwork"); got != "pdf-forms" {
			return fmt.Errorf("found %q", got)
		}
		return nil
	})
	sent := e.take()
	wantText(t, sent, "/v1/embeddings Bearer "+providerKey, `"tiny"`, "PDF forms")
	wantNoText(t, sent, "migration", "PostgreSQL")

	m.Stop()
	wantEqual(t, "the hits with no daemon", found(m, "paperwork"), "pdf-forms")
	wantNoText(t, e.take(), "PDF forms")

	other := startEmbedder(t)
	m.Configure("skills.embedding.api_base", other.URL+"/v1")
	found(m, "paperwork")
	sent = other.take()
	wantText(t, sent, "paperwork")
	wantNoText(t, sent, providerKey)

	other.Close()
	result := m.Run("skills", "search", "schema")
	rig.Check(t, result.Err)
	wantText(t, result.Stdout, "db-migration")
	wantText(t, result.Stderr, "ranked by words alone", "can't reach")
}
