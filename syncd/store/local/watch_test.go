package local

import (
	"testing"
	"time"
)

func TestPollingSignalsANewObjectAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	changed := poll(t.Context(), dir)
	select {
	case <-changed:
		t.Fatal("a signal came before any change")
	case <-time.After(time.Second):
	}
	if err := Store(dir).Create(t.Context(), "1", nil); err != nil {
		t.Fatal(err)
	}
	select {
	case <-changed:
	case <-time.After(30 * time.Second):
		t.Fatal("no signal came")
	}
}
