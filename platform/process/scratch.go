package process

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A scratch directory lies in a shell of its own, beside a lock that its owner holds.
const (
	shellPrefix = "skillclaw-scratch-"
	lockName    = "lock"
	scratchName = "d"
)

// Scratch makes a temporary directory that only this user can enter. Its path has no links in it.
// If this process dies before it calls remove, a janitor removes it; if both die, the next Scratch does.
func Scratch() (dir string, remove func() error, err error) {
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return "", nil, fmt.Errorf("finding the temporary directory: %w", err)
	}
	sweep(temp)
	shell, err := os.MkdirTemp(temp, shellPrefix)
	if err != nil {
		return "", nil, err
	}
	dismiss, err := hireJanitor(shell)
	if err != nil {
		return "", nil, errors.Join(fmt.Errorf("starting a janitor: %w", err), os.Remove(shell))
	}
	dir = filepath.Join(shell, scratchName)
	lock := flock.New(filepath.Join(shell, lockName))
	remove = sync.OnceValue(func() error {
		if err := errors.Join(lock.Close(), removeShell(shell)); err != nil {
			return err // the janitor stays, to try again
		}
		dismiss()
		return nil
	})
	if err = lock.Lock(); err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return "", nil, errors.Join(err, remove())
	}
	return dir, remove, nil
}

func hireJanitor(shell string) (dismiss func(), err error) {
	life, err := alive()
	if err != nil {
		return nil, err
	}
	janitor, err := helper(janitorName, shell)
	if err != nil {
		return nil, err
	}
	janitor.Stdin = life.read
	return func() {
		_ = janitor.Process.Kill()
		_ = janitor.Wait()
	}, janitor.Start()
}

// tidy is the janitor. It tries more than once, because Windows keeps a dying process's files for a moment.
func tidy(shell string) {
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP) // a service manager signals all at once
	_, _ = io.Copy(io.Discard, os.Stdin)
	for deadline := time.Now().Add(patience); removeShell(shell) != nil && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
}

// sweep removes what dead processes have left. What it can't remove waits for the next one.
func sweep(temp string) {
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), shellPrefix) || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err != nil || !mine(info) {
			continue
		}
		shell := filepath.Join(temp, entry.Name())
		if _, err := os.Lstat(filepath.Join(shell, scratchName)); err != nil {
			continue // its owner may be about to lock it
		}
		lock := flock.New(filepath.Join(shell, lockName), flock.SetFlag(os.O_RDWR))
		free, err := lock.TryLock()
		_ = lock.Close()
		if free || errors.Is(err, fs.ErrNotExist) {
			_ = removeShell(shell)
		}
	}
}

// removeShell also removes folders that were made read-only, as Go's module cache is. It follows no link.
func removeShell(shell string) error {
	if os.RemoveAll(shell) == nil {
		return nil
	}
	_ = os.Chmod(shell, 0o700)
	_ = filepath.WalkDir(shell, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(shell)
}
