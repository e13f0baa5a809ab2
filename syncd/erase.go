package syncd

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// purged has this machine follow a purge in a log.
func (e *Engine) purged(space *group.Space, purge group.Purge) error {
	for _, hash := range purge.Hashes {
		if e.erasing.Get(hash.String()) == nil {
			e.erasing.Put(hash.String(), &erasure{Hash: hash})
		}
	}
	e.mayErase = true
	if space == e.library.personal {
		return nil
	}
	for _, name := range purge.Names {
		if e.library.isMerged(name) {
			if err := e.purgeOriginal(name, purge.Set()); err != nil {
				return err
			}
		}
	}
	return nil
}

// purgeOriginal purges from the personal log a skill that has become the group's, if it has any of the files.
func (e *Engine) purgeOriginal(name string, hashes map[skill.Hash]bool) error {
	personal := e.library.personal
	history, err := personal.History(name)
	if err != nil || !slices.ContainsFunc(history, func(c group.Change) bool { return group.HasAny(c.Files, hashes) }) {
		return err
	}
	if head := personal.Head(name); head.Live() && group.HasAny(head.Files, hashes) {
		c := e.change(name, removedForPurge)
		c.Removed = true
		if err := e.queue(personal, c, ""); err != nil {
			return err
		}
	}
	return e.queuePurge(personal, name, slices.Collect(maps.Keys(hashes)))
}

// erasure is a purged file that the home may still have.
type erasure struct {
	Hash   skill.Hash `json:"hash"`
	Cached bool       `json:"cached,omitempty"` // it was in the database, which must then be compacted
}

// eraseCached erases purged contents from the cache. It runs when the folders
// have caught up, since their last merges need the version that they had.
func (e *Engine) eraseCached() error {
	if e.mayErase = false; e.erasing.Len() == 0 || !e.flush() {
		return nil
	}
	unneeded := map[skill.Hash]bool{}
	for _, file := range e.erasing.All() {
		unneeded[file.Hash] = true
	}
	if err := e.spareNeeded(unneeded); err != nil {
		return err
	}
	var cached []skill.Hash
	for hash := range unneeded {
		if has, err := e.cache.Has(hash); err != nil {
			return err
		} else if has || e.erasing.Get(hash.String()).Cached {
			cached = append(cached, hash)
			e.erasing.Put(hash.String(), &erasure{hash, true})
		}
	}
	if len(cached) > 0 {
		if err := e.forgetOlder(unneeded); err != nil {
			return err
		}
		if !e.flush() {
			return e.flushErr
		}
		if err := errors.Join(e.scrubDiscarded(unneeded), e.scrubEmbedded(unneeded), e.cache.Erase(cached)); err != nil {
			return err
		}
		e.opts.Log.Info("erased purged content from the cache", "files", len(cached))
	}
	for hash := range unneeded {
		e.erasing.Delete(hash.String())
	}
	return nil
}

// spareNeeded takes from hashes those that a latest version, unsent work or a folder still has.
func (e *Engine) spareNeeded(hashes map[skill.Hash]bool) error {
	spare := func(files skill.Tree) {
		for _, f := range files {
			delete(hashes, f.Hash)
		}
	}
	for _, l := range e.links {
		for name := range l.space.Names() {
			if head := l.space.Head(name); head.Live() {
				spare(head.Files)
			}
		}
		for _, head := range l.space.Committed() { // the outbox may yet be rejected
			if head.Live() {
				spare(head.Files)
			}
		}
		for _, p := range l.space.Outbox() {
			spare(p.Files)
			spare(p.BaseFiles)
		}
	}
	for _, c := range e.conflicts.All() {
		spare(c.Mine)
	}
	for path := range e.records.All() {
		entries, err := e.entriesOf(path)
		if err != nil {
			return err
		}
		for _, en := range entries.All() {
			spare(en.Stamps.Tree()) // a scan would not read these again
			if en.Writing {
				spare(en.Target)
			}
		}
	}
	return nil
}

// forgetOlder leaves each folder just enough of the erased files to know a save from an editor that still shows one.
func (e *Engine) forgetOlder(hashes map[skill.Hash]bool) error {
	for _, entries := range e.tables {
		for name, en := range entries.All() {
			older, err := en.Older.Without(hashes, e.cache)
			if err != nil {
				return err
			}
			if older != nil {
				en.Older = older
				entries.Put(name, en)
			}
		}
	}
	return nil
}

// scrubEmbedded erases from the log that the personal space left in the home when it moved to a store.
func (e *Engine) scrubEmbedded(hashes map[skill.Hash]bool) error {
	if e.opts.Embedded == nil {
		return nil
	}
	return group.Log{Store: e.opts.Embedded.Store, Prefix: e.opts.Embedded.Prefix}.Scrub(context.Background(), hashes)
}

func (e *Engine) scrubDiscarded(hashes map[skill.Hash]bool) error {
	err := filepath.WalkDir(e.discardedDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil && hashes[skill.Sum(data)] {
			err = os.Remove(path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
