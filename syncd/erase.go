package syncd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// purged has this machine follow a purge in a log.
func (e *Engine) purged(space *group.Space, purge group.Purge) error {
	for _, hash := range purge.Hashes {
		e.erasing.Put(hash.String(), &hash)
	}
	e.mayErase = true
	if space == e.library.personal {
		return nil
	}
	// The personal log has what was pushed from here.
	personal, hashes := e.library.personal, purge.Set()
	for _, name := range purge.Names {
		if !e.library.isMerged(name) {
			continue
		}
		history, err := personal.History(name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(history, func(c group.Change) bool { return group.HasAny(c.Files, hashes) }) {
			continue
		}
		if head := personal.Head(name); head.Live() && group.HasAny(head.Files, hashes) {
			c := e.change(name, "removed, as the group purged it")
			c.Removed = true
			if err := e.queue(personal, c, ""); err != nil {
				return err
			}
		}
		if err := e.queuePurge(personal, name, purge.Hashes); err != nil {
			return err
		}
	}
	return nil
}

// eraseCached erases purged contents from the cache. It runs when the folders
// have caught up, since their last merges need the version that they had.
func (e *Engine) eraseCached() error {
	if e.mayErase = false; e.erasing.Len() == 0 || !e.flush() {
		return nil
	}
	unneeded := map[skill.Hash]bool{}
	for _, hash := range e.erasing.All() {
		unneeded[*hash] = true
	}
	if err := e.spareNeeded(unneeded); err != nil {
		return err
	}
	var cached []skill.Hash
	for hash := range unneeded {
		if has, err := e.cache.Has(hash); err != nil {
			return err
		} else if has {
			cached = append(cached, hash)
		}
	}
	if len(cached) > 0 {
		if err := errors.Join(e.scrubDiscarded(unneeded), e.cache.Erase(cached)); err != nil {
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
			spare(en.Target)
		}
	}
	return nil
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
