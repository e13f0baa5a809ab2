//go:build unix

package suite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestLinksAndPipes(t *testing.T) {
	outside := sandboxWith(t, map[string]string{"f": "print(1)"})
	dir := sandboxWith(t, map[string]string{"f": "print(1)"})
	for name, target := range map[string]string{
		"inside": "f", "loop": "loop", "absolute": filepath.Join(outside, "f"), "folder": filepath.Join("..", filepath.Base(outside)),
	} {
		check(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))

	wantGrade(t, Exact("inside", "print(1)"), dir, "")
	wantGrade(t, Exact("f", "print(1)"), filepath.Join(dir, "folder"), "is missing")
	for name, why := range map[string]string{
		"absolute": "can't be opened", "folder/f": "can't be opened", "loop": "can't be opened",
		"pipe": "not a regular file", "pipe/f": "can't be opened",
	} {
		wantGrade(t, Exact(name, "print(1)"), dir, why)
		wantGrade(t, CodeStdout(name, "1"), dir, why)
	}
}

func TestTheMachinesTroubleIsNotTheAgents(t *testing.T) {
	if f, ok := errors.AsType[fault](blame(&fs.PathError{Op: "open", Err: syscall.EMFILE})); ok {
		t.Errorf("too many open files would score 0: %s", f)
	}
}
