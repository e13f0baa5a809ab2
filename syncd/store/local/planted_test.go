//go:build unix

package local_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

func TestLinksOutOfTheStoreAreNotFollowed(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	s, private := local.Store(dir), filepath.Join(outside, "private")
	must(t, errors.Join(os.WriteFile(private, []byte("mine"), 0o600), os.Symlink(outside, dir+"/g"), os.Symlink(private, dir+"/link")))

	_, getErr := s.Get(t.Context(), "link", 10)
	_, putErr := s.Put(t.Context(), "g/private", []byte("x"))
	_, listErr := s.List(t.Context(), "g/")
	_, watchErr := s.Watch(t.Context(), "g/log/")
	for i, err := range []error{getErr, putErr, listErr, watchErr, s.Create(t.Context(), "g/log/1", []byte("x")), s.Delete(t.Context(), "g/private")} {
		if err == nil || errors.Is(err, store.ErrNotFound) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	_, err := s.Put(t.Context(), "link", []byte("x"))
	must(t, err)
	entries, _ := os.ReadDir(outside)
	if got, _ := os.ReadFile(private); string(got) != "mine" || len(entries) != 1 {
		t.Errorf("outside are %v, and the file holds %q", entries, got)
	}
}

func TestOnlyRegularFilesAreObjects(t *testing.T) {
	dir := t.TempDir()
	s := local.Store(dir)
	must(t, errors.Join(syscall.Mkfifo(dir+"/fifo", 0o600), os.Mkdir(dir+"/dir", 0o700), os.Symlink("nowhere", dir+"/dangling")))
	for _, key := range []string{"fifo", "dir"} {
		_, getErr := s.Get(t.Context(), key, 1<<20)
		_, statErr := s.Stat(t.Context(), key)
		if getErr == nil || statErr == nil || errors.Is(errors.Join(getErr, statErr), store.ErrNotFound) {
			t.Errorf("%s: Get: %v; Stat: %v", key, getErr, statErr)
		}
	}
	for _, key := range []string{"fifo", "dir", "dangling", "fifo/below", "fifo/far/below", "dangling/below"} {
		if err := s.Create(t.Context(), key, []byte("x")); err == nil || errors.Is(err, store.ErrExists) {
			t.Errorf("Create %s: %v", key, err)
		}
	}
	must(t, s.Delete(t.Context(), "fifo/far/below"))
	if found, err := s.List(t.Context(), "fifo/"); found != nil || err != nil {
		t.Errorf("listed %v, %v", found, err)
	}
}
