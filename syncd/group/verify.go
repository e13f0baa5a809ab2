package group

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// has reports whether a commit is there, and has not become another.
func (l Log) has(ctx context.Context, seq uint64, hash skill.Hash) (bool, error) {
	if seq == 0 {
		return true, nil
	}
	object, err := l.Store.Get(ctx, l.commitKey(seq), maxInline)
	stored := chainHash(object)
	if errors.Is(err, store.ErrTooLarge) {
		stored, err = l.hashOfLarge(ctx, seq)
	}
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil && stored == hash, err
}

// Reread holds the hashes of the last large commits that were reread, so that a
// bulk push is not downloaded again at every check. The zero value is ready.
type Reread struct {
	mu   sync.Mutex
	last [4]taggedHash // by seq, in a ring
}

type taggedHash struct {
	object store.Info
	hash   skill.Hash
}

func (l Log) hashOfLarge(ctx context.Context, seq uint64) (skill.Hash, error) {
	info, err := l.Store.Stat(ctx, l.commitKey(seq))
	if err != nil {
		return skill.Hash{}, err
	}
	r := cmp.Or(l.Reread, &Reread{})
	slot := &r.last[seq%uint64(len(r.last))]
	r.mu.Lock()
	known := *slot
	r.mu.Unlock()
	if known.object.Key == info.Key && known.object.Tag == info.Tag && info.Tag != "" {
		return known.hash, nil
	}
	object, err := l.getCommit(ctx, seq)
	if err != nil {
		return skill.Hash{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	*slot = taggedHash{info, chainHash(object)}
	return slot.hash, nil
}

// lacks reports whether the log no longer leads to p. It reads two commits,
// because a write that was on its way during a restore lands after a gap.
func (l Log) lacks(ctx context.Context, p Position) (bool, error) {
	has, err := l.has(ctx, p.Seq, p.Hash)
	if has && p.Seq > 1 {
		has, err = l.has(ctx, p.Seq-1, p.Before)
	}
	if has {
		has, err = l.has(ctx, p.Sound.Seq, p.Sound.Hash)
	}
	return !has && err == nil, err
}
