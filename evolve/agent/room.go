package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"skillclaw/platform/process"
)

// roomMark is in each directory that may be emptied. It is also the lock on it.
const roomMark = ".skillclaw-engine"

// Room is a directory that a driver works in. The zero Room is a temporary one for each run.
type Room struct {
	Dir   string
	Keeps func(name string) bool // says which entries last from one run to the next; nil is none
}

// Memories are the entries of a workspace that an agent writes for itself.
func Memories(name string) bool { return name == memoryFile || name == "memory" }

// Claim makes the directory. It refuses one that has something else than an engine's files, since those get deleted.
func (r Room) Claim() error {
	if r.Dir == "" {
		return nil
	}
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(r.Dir)
	config, _ := os.ReadFile(configFile(r.Dir))
	ours := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == roomMark || e.Name() == methodFile })
	if err == nil && len(entries) > 0 && !ours && !gjson.GetBytes(config, "models.providers."+provider).Exists() {
		err = fmt.Errorf("%s is not empty, and the agent engine would delete what is in it; name a new directory", r.Dir)
	}
	if err != nil {
		return err
	}
	mark, err := os.OpenFile(filepath.Join(r.Dir, roomMark), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return mark.Close()
}

// use gives work the directory, to itself. Nothing is left there that is not to be kept, since a purge would not find it.
func (r Room) use(ctx context.Context, work func(dir string) error) error {
	if r.Dir == "" {
		dir, remove, err := process.Scratch()
		if err != nil {
			return err
		}
		err = work(dir)
		return errors.Join(err, remove())
	}
	if err := r.Claim(); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(r.Dir, roomMark))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	if err := r.clear(); err != nil {
		return err
	}
	err := work(r.Dir)
	return errors.Join(err, r.clear())
}

func (r Room) clear() error {
	entries, err := os.ReadDir(r.Dir)
	for _, e := range entries {
		if e.Name() != roomMark && (r.Keeps == nil || !r.Keeps(e.Name())) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.Dir, e.Name())))
		}
	}
	return err
}
