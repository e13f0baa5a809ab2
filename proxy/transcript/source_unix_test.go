//go:build unix

package transcript

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestPipesAreNeverOpened(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "s.jsonl"), claudeAsks("Hi.", ""))
	for _, name := range []string{"pipe.jsonl", "s.meta.json", databaseName} {
		path := filepath.Join(dir, name)
		must(t, syscall.Mkfifo(path, 0o600))
		if _, err := (Source{Path: path}).List(time.Time{}); !errors.Is(err, ErrNotTranscript) {
			t.Errorf("listing %s: %v", name, err)
		}
		for _, agent := range []string{claude, codex, hermes} {
			if _, err := (Entry{Agent: agent, Path: path}).Read(); !errors.Is(err, ErrNotTranscript) {
				t.Errorf("reading %s as %s's: %v", name, agent, err)
			}
		}
	}
	if all := readAll(t, Source{Path: dir}); len(all) != 1 {
		t.Errorf("found %+v", all)
	}
}

func TestASourceMayBeALink(t *testing.T) {
	h := newHermesState(t, "WAL")
	h.ask("s", "Hi.", 100)
	for _, target := range []string{h.Path, filepath.Dir(h.Path)} {
		link := filepath.Join(t.TempDir(), databaseName)
		must(t, os.Symlink(target, link))
		wantMessages(t, readAll(t, Source{Path: link})[0], `user ["Hi."]`)
	}
}
