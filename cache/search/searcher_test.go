package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"skillclaw/fs/skill"
)

// warehouse has enough skills for its index to be saved.
func warehouse() *shelf {
	s := workshop()
	for i := range saveAfter {
		s.add(fmt.Sprint("filler-", i), "Nothing much.", "")
	}
	return s
}

func open(t *testing.T, library Library, dir string) *Searcher {
	s := New(library, dir, slog.New(slog.DiscardHandler))
	t.Cleanup(s.Close)
	return s
}

func wantFound(t *testing.T, s *Searcher, query string, want ...string) {
	t.Helper()
	hits, err := s.Search(t.Context(), query, 5)
	if check(t, err); !slices.Equal(names(hits), want) {
		t.Errorf("%q finds %v, want %v", query, names(hits), want)
	}
}

func TestAnIdleIndexIsDroppedAndComesBackFromDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		library := warehouse()
		s := open(t, library, t.TempDir())
		wantFound(t, s, "backfill", "db-migration")
		time.Sleep(2 * idleAfter)
		if s.turn <- struct{}{}; s.index != nil {
			t.Error("the index is still in memory")
		}
		<-s.turn
		library.add("db-migration", "Use Flyway.", "")
		library.reads = 0
		wantFound(t, s, "backfill")
		if library.reads != 1 {
			t.Errorf("%d files were read, want the edited one", library.reads)
		}
		wantFound(t, s, "flyway", "db-migration")
	})
}

func TestADamagedFileIsRebuilt(t *testing.T) {
	dir := t.TempDir()
	wantFound(t, open(t, warehouse(), dir), "backfill", "db-migration")
	path := filepath.Join(dir, indexFile)
	sound, err := os.ReadFile(path)
	check(t, err)
	for _, damaged := range [][]byte{nil, sound[:len(sound)/2], bytes.Replace(sound, []byte("backfil"), []byte("xackfil"), 1)} {
		check(t, os.WriteFile(path, damaged, 0o600))
		wantFound(t, open(t, warehouse(), dir), "backfill", "db-migration")
	}
}

// hooked calls a function once it has listed its skills.
type hooked struct {
	*shelf
	after func()
}

func (h hooked) Docs(ctx context.Context, ifChanged bool) ([]Doc, skill.Blobs, error) {
	defer h.after()
	return h.shelf.Docs(ctx, ifChanged)
}

func TestWhatWasReadBeforeAPurgeIsNotSavedAfterIt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "derived")
	s := open(t, hooked{warehouse(), func() { _ = os.RemoveAll(dir) }}, dir)
	wantFound(t, s, "backfill", "db-migration")
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("%s was saved", entries[0].Name())
	}
}

func TestTheIndexIsSavedAgainAfterAPurge(t *testing.T) {
	library, dir := warehouse(), filepath.Join(t.TempDir(), "derived")
	s := open(t, library, dir)
	check(t, s.Prepare(t.Context()))
	library.add("db-migration", "Use Flyway.", "")
	check(t, os.RemoveAll(dir))
	check(t, s.Prepare(t.Context()))
	if len(loadIndex(dir).docs) != len(library.docs) {
		t.Error("the next start would have to read every skill")
	}
}

func TestACallerNeedNotWaitForTheIndex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		library := workshop()
		s := open(t, hooked{library, func() { time.Sleep(time.Second) }}, t.TempDir())
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := s.Search(ctx, "backfill", 5); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		time.Sleep(2 * time.Second)
		library.mu.Lock()
		defer library.mu.Unlock()
		if library.reads < len(library.docs) {
			t.Error("the index was not built for the next search")
		}
	})
}
