package local_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

func TestOneOfRacingCreatesWins(t *testing.T) {
	s := local.Store(t.TempDir())
	for round := range 20 {
		key, errs := fmt.Sprint("g/log/", round), make([]error, 8)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { errs[i] = s.Create(t.Context(), key, []byte{byte(i)}) })
		}
		racers.Wait()
		got, err := s.Get(t.Context(), key, 1)
		if err != nil {
			t.Fatal(err)
		}
		for i, err := range errs {
			if won := i == int(got[0]); won && err != nil || !won && !errors.Is(err, store.ErrExists) {
				t.Errorf("racer %d got %v, and the object is racer %d's", i, err, got[0])
			}
		}
	}
}

func TestAMissingDirectoryIsNotAnEmptyStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "unmounted")
	if _, err := local.Store(dir).Get(t.Context(), "g/a", 1); err == nil || errors.Is(err, store.ErrNotFound) {
		t.Errorf("Get: %v", err)
	}
	if err := local.Store(dir).Create(t.Context(), "g/a", nil); err == nil {
		t.Error("Create made the directory")
	}
}

func TestObjectsAreAsOpenAsTheDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no modes")
	}
	dir := t.TempDir()
	if err := errors.Join(os.Chmod(dir, 0o770), local.Store(dir).Create(t.Context(), "g/log/1", nil)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]os.FileMode{"g/log": 0o770, "g/log/1": 0o660} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}
