// Package syncd moves skills between agents' folders, the library and its stores.
//
// One goroutine, in Run, makes every decision and owns the cache. It reads and
// writes folders itself, a bounded batch at a time, and leaves the stores, which
// may hang, to other goroutines. The exported methods hand their work to it.
//
// Two orders keep a crash harmless: the cache is flushed before a folder is
// written or a change is sent, and an update is journalled before it starts.
package syncd

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"skillclaw/cache"
	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/store"
)

// Remote is where a space's log is.
type Remote struct {
	ID     string // names the space in the cache; the same address must give the same ID
	Label  string // for people
	Store  store.Store
	Prefix string
}

// Options configure an engine.
type Options struct {
	Home     string // the cache's directory
	Author   string
	Personal Remote
	Group    *Remote // nil when not sharing
	HoldNew  bool    // new skills stay personal until pushed
	Muted    bool    // nothing is sent to the group before the first Sync, Push or Exchange
	Log      *slog.Logger
	Now      func() time.Time
}

// Engine keeps folders, the library and the stores in step.
type Engine struct {
	opts      Options
	cache     *cache.Cache
	library   *library
	links     []*link // the personal space's, then the group's if there is one
	folders   []*served
	records   *cache.Table[folderRecord]
	tables    map[string]*cache.Table[entry] // by folder, as they are opened
	hidden    *hiddenList
	exStrays  *cache.Table[skill.Tree] // by hash: strays that left their folder, and may come back under any name
	conflicts *cache.Table[conflict]

	withheld map[string]bool // skills that a command is about to make private
	lineage  *lineage        // nil when it must be rebuilt
	flushErr error
	fatal    error

	calls   chan func()
	wake    chan struct{}
	done    chan struct{}
	waiters []*waiter
}

type settings struct {
	Group string `json:"group"` // the ID of the group that the cache was last used with
}

// Open loads an engine. The error is cache.ErrCorrupt if the cache must be discarded.
func Open(opts Options) (_ *Engine, err error) {
	e := &Engine{
		opts: opts, withheld: map[string]bool{}, tables: map[string]*cache.Table[entry]{},
		calls: make(chan func()), wake: make(chan struct{}, 1), done: make(chan struct{}),
	}
	if e.cache, err = cache.Open(opts.Home); err != nil {
		return nil, err
	}
	if err := e.load(); err != nil {
		return nil, errors.Join(err, e.cache.Close())
	}
	return e, nil
}

func (e *Engine) load() error {
	var errs [6]error
	var stored *cache.Table[settings]
	var personal *group.Space
	stored, errs[0] = cache.OpenTable[settings](e.cache, "settings")
	e.records, errs[1] = cache.OpenTable[folderRecord](e.cache, "folders")
	e.conflicts, errs[2] = cache.OpenTable[conflict](e.cache, "conflicts")
	e.hidden, errs[3] = loadHidden(e.opts.Home)
	e.exStrays, errs[4] = cache.OpenTable[skill.Tree](e.cache, "ex-strays")
	personal, errs[5] = group.Open(e.cache, e.opts.Personal.ID)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if last := stored.Get("last"); last == nil || last.Group != e.groupID() {
		if last != nil && last.Group != "" {
			if err := e.leave(personal, last.Group); err != nil {
				return err
			}
		}
		stored.Put("last", &settings{e.groupID()})
	}
	var err error
	if e.library, err = openLibrary(e.cache, personal, e.groupID()); err != nil {
		return err
	}
	e.links = []*link{{Remote: e.opts.Personal, space: personal}}
	if e.opts.Group != nil {
		e.links = append(e.links, &link{Remote: *e.opts.Group, space: e.library.group, shared: true, muted: e.opts.Muted})
	}
	return nil
}

func (e *Engine) groupID() string {
	if e.opts.Group == nil {
		return ""
	}
	return e.opts.Group.ID
}

// leave makes the skills of a group that is no longer ours personal. Folders
// keep them, and none reaches another group unless it is pushed.
func (e *Engine) leave(personal *group.Space, groupID string) error {
	old, err := openLibrary(e.cache, personal, groupID)
	if err != nil {
		return err
	}
	for _, name := range old.names() {
		head, space := old.get(name)
		if space != old.group || !head.Live() && !personal.Head(name).Live() {
			continue
		}
		c := e.change(name, "kept on leaving the group")
		if c.Removed = head.Removed; !c.Removed {
			c.Files, c.Place = head.Files, head.Place
		}
		if err := personal.Queue(c, "", nil); err != nil {
			return err
		}
	}
	return nil
}

// change starts a change of ours to the named skill.
func (e *Engine) change(name, reason string) group.Change {
	return group.Change{ID: rand.Text(), Skill: name, Author: e.opts.Author, Time: e.opts.Now().UTC(), Reason: reason}
}

// queue makes c the latest version in a space, and has the folders follow.
func (e *Engine) queue(space *group.Space, c group.Change, origin string) error {
	return e.queueScreened(space, c, origin, e.screen)
}

func (e *Engine) queueScreened(space *group.Space, c group.Change, origin string, screen group.Screen) error {
	if space == e.library.personal {
		screen = nil // it stays on this machine
	}
	if err := space.Queue(c, origin, screen); err != nil {
		return err
	}
	e.opts.Log.Info(c.Reason, "skill", c.Skill, "space", e.library.spaceName(space))
	if space == e.library.personal {
		e.lineage.add(e, c.Skill, c.Files)
	}
	return e.moved(c.Skill, c.From)
}

// moved notes that the library's view of these skills may have changed.
func (e *Engine) moved(names ...string) error {
	for _, name := range names {
		if name == "" {
			continue
		}
		if err := e.library.relate(name); err != nil {
			return err
		}
		for _, f := range e.folders {
			f.stale[name] = true
		}
	}
	return nil
}

// flush makes the decisions so far durable. Until it succeeds, nothing may act on them.
func (e *Engine) flush() bool {
	err := e.hidden.save()
	if err == nil {
		err = e.cache.Flush()
	}
	if err != nil && e.flushErr == nil {
		e.opts.Log.Error("syncing is paused", "error", err)
	}
	e.flushErr = e.check(err)
	return err == nil
}

// check passes an error on, and ends the run if it means that the cache is corrupt.
func (e *Engine) check(err error) error {
	if errors.Is(err, cache.ErrCorrupt) {
		e.fatal = err
	}
	return err
}

// ErrStopped is returned by an engine whose Run has ended.
var ErrStopped = errors.New("the daemon is stopping")

// call runs fn on the engine's goroutine.
func call[T any](ctx context.Context, e *Engine, fn func() (T, error)) (result T, err error) {
	finished := make(chan struct{})
	run := func() {
		defer close(finished)
		result, err = fn()
		err = e.check(err)
	}
	select {
	case e.calls <- run:
		<-finished
		return result, err
	case <-e.done:
		return result, ErrStopped
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (e *Engine) do(ctx context.Context, fn func() error) error {
	_, err := call(ctx, e, func() (struct{}, error) { return struct{}{}, fn() })
	return err
}
