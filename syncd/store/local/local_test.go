package local_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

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

func TestConcurrentWritersPassOnTheSameMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no modes")
	}
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777))
	var writers sync.WaitGroup
	for w := range 8 {
		writers.Go(func() {
			for i := range 20 {
				key := fmt.Sprintf("g/%d/%d/file", i, w)
				_, err := local.Store(dir).Put(t.Context(), key, nil)
				if info, statErr := os.Stat(filepath.Join(dir, key)); err != nil || statErr != nil || info.Mode() != 0o666 {
					t.Errorf("%s: %v, %v", key, info, errors.Join(err, statErr))
				}
			}
		})
	}
	writers.Wait()
}

func TestRacingPutsGetTheirOwnTags(t *testing.T) {
	s, tags := local.Store(t.TempDir()), make([]string, 16)
	var writers sync.WaitGroup
	for i := range tags {
		writers.Go(func() { tags[i], _ = s.Put(t.Context(), "g/a", []byte{byte(i)}) })
	}
	writers.Wait()
	got, err := s.Get(t.Context(), "g/a", 1)
	must(t, err)
	info, err := s.Stat(t.Context(), "g/a")
	must(t, err)
	for i, tag := range tags {
		if (tag == info.Tag) != (i == int(got[0])) {
			t.Errorf("writer %d got tag %q, and the object is writer %d's with %q", i, tag, got[0], info.Tag)
		}
	}
}

func TestDeletePrunesBesideWriters(t *testing.T) {
	dir := t.TempDir()
	s := local.Store(dir)
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			key := fmt.Sprint("g/a/b/", w)
			for range 50 {
				err := s.Create(t.Context(), key, []byte("x"))
				_, statErr := s.Stat(t.Context(), key)
				if err := errors.Join(err, statErr, s.Delete(t.Context(), key)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if left, err := os.ReadDir(filepath.Join(dir, "g")); err != nil || len(left) != 0 {
		t.Errorf("the group's directory holds %v, %v", left, err)
	}
}

func BenchmarkMirror(b *testing.B) {
	s := local.Store(b.TempDir())
	var next atomic.Int64
	b.SetParallelism(max(1, 16/runtime.GOMAXPROCS(0)))
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			n := next.Add(1)
			if _, err := s.Put(b.Context(), fmt.Sprintf("g/skills/%d/files/%d", n/3, n), make([]byte, 2000)); err != nil {
				b.Error(err)
			}
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
