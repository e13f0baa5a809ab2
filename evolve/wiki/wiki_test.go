package wiki

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"skillclaw/evolve/proposal"
	"skillclaw/syncd/store/local"
)

func TestAWikiStaysBounded(t *testing.T) {
	w := Wiki{}
	for i := range 700 {
		id := fmt.Sprint("n", i)
		pages := Wiki{"patterns/" + id + ".md": strings.Repeat(id+" ", 5000), "patterns/lasting.md": id}
		w.Apply(Update{ID: id, Title: id, Account: strings.Repeat("word\n## x\n", 500), Before: maps.Clone(w), Pages: pages})
		w.Record(&proposal.Proposal{ID: id, Reason: strings.Repeat("why ", 100)}, strings.Repeat("+line\n", 5000))
	}
	size := 0
	for _, text := range w {
		size += len(text)
	}
	if len(w) != mostPatterns+3 || size > 1_500_000 || len(w[Log]) > longestLog || len(w[Ledger]) > longestLedger {
		t.Errorf("%d pages of %d bytes; the log has %d and the ledger %d", len(w), size, len(w[Log]), len(w[Ledger]))
	}
	if w["patterns/lasting.md"] != "n699" || w["patterns/n0.md"] != "" || strings.Count(w[Index], "\n- ") != mostPatterns || !w.Has("n699") {
		t.Errorf("it has kept the wrong pages:\n%.500s", w[Index])
	}
	if n := strings.Count(w[Ledger], "\n## "); n < 100 {
		t.Errorf("the ledger has only %d proposals", n)
	}
}

func TestRacingMaintainersLoseNothing(t *testing.T) {
	s := Stored{local.Store(t.TempDir()), "team"}
	var workers sync.WaitGroup
	for i := range 12 {
		workers.Go(func() {
			line := fmt.Sprintf("Worker %d was here.\n", i)
			u := Update{ID: fmt.Sprint(i), Pages: Wiki{"patterns/shared.md": line, fmt.Sprintf("patterns/p%d.md", i): line}}
			if err := s.Change(t.Context(), func(w Wiki) { w.Apply(u) }); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	w, err := s.Load(t.Context())
	if err != nil || strings.Count(w["patterns/shared.md"], "was here") != 12 || strings.Count(w[Index], "\n- ") != 13 || strings.Count(w[Log], "\n## ") != 12 {
		t.Errorf("%v: %v", err, w)
	}
}
