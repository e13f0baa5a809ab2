package route

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"skillclaw/platform/durable"
)

// A journal is a file that says what to undo. An entry is stored before the
// settings change, and dropped after they are back. With none there is no file.
type journal struct {
	path    string
	entries map[string]*entry // by agent
}

// An entry is one Route or Offer. Undoing it needs nothing from the environment.
type entry struct {
	Place   place
	Proxy   Proxy
	Edits   []*edit
	Gateway *gateway `json:",omitempty"`
}

func (e *entry) files() (paths []string) {
	if e == nil {
		return nil
	}
	for _, edit := range e.Edits {
		paths = append(paths, edit.Path)
	}
	if e.Gateway != nil {
		paths = append(paths, "OpenShell's inference route")
	}
	return paths
}

// stands reports whether any key that the entry set still has a value. If none has, the user took them out.
func (e *entry) stands() bool {
	return len(e.Edits) == 0 || slices.ContainsFunc(e.Edits, (*edit).stands)
}

const (
	routedFile  = "routed.json"
	offeredFile = "offered.json"
)

func (j *journal) load() error {
	j.entries = map[string]*entry{}
	return durable.Load(j.path, &j.entries)
}

func (j *journal) save() error {
	if len(j.entries) > 0 {
		return durable.Save(j.path, j.entries)
	}
	return errors.Join(os.Remove(j.path), durable.SyncDir(filepath.Dir(j.path)))
}

// do carries out a draft, or none of it.
func (j *journal) do(agent string, d *draft) error {
	if d.err != nil {
		return d.err
	}
	e := &entry{Place: d.place, Proxy: d.Proxy, Edits: d.changed(), Gateway: d.gateway}
	j.entries[agent] = e
	if err := j.save(); err != nil {
		delete(j.entries, agent)
		return err
	}
	for _, edit := range e.Edits {
		if err := edit.replace(edit.Before, edit.After); err != nil {
			return errors.Join(err, j.undo(agent))
		}
	}
	if err := e.Gateway.take(e.Proxy); err != nil {
		return errors.Join(err, j.undo(agent))
	}
	return nil
}

// undo keeps an entry that fails, for the next try.
func (j *journal) undo(agent string) error {
	e := j.entries[agent]
	if e == nil {
		return nil
	}
	errs := []error{e.Gateway.giveBack()}
	for _, edit := range e.Edits {
		errs = append(errs, edit.undo(backupsOf(filepath.Dir(j.path), agent)))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	delete(j.entries, agent)
	return j.save()
}

// journals are both journals. A route lies on top of an offer, so it is undone first.
type journals struct {
	home            string
	routed, offered journal
}

func (r *Routes) read() (*journals, error) {
	j := &journals{home: r.home}
	j.routed.path, j.offered.path = filepath.Join(r.home, routedFile), filepath.Join(r.home, offeredFile)
	return j, errors.Join(j.routed.load(), j.offered.load())
}

// locked calls fn while no other process uses the journals.
func (r *Routes) locked(ctx context.Context, fn func(*journals) error) error {
	if err := os.MkdirAll(r.home, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(r.home, "routes.lock"))
	if ok, err := lock.TryLock(); err != nil {
		return err
	} else if !ok { // tried once first, so that a daemon whose context has ended can still release
		if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	defer lock.Close()
	j, err := r.read()
	if err != nil {
		return err
	}
	return fn(j)
}

func (r *Routes) lacks(journal string) bool {
	_, err := os.Stat(filepath.Join(r.home, journal))
	return errors.Is(err, fs.ErrNotExist)
}
