package group

import (
	"context"
	"errors"
	"fmt"

	"skillclaw/cache"
	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// Log is a space's objects in a store. Its methods wait on the store, and any goroutine may call them.
type Log struct {
	Store    store.Store
	Prefix   string
	Kind     string         // of the space; nothing is written to a log of another kind
	Contents cache.Contents // where the files that it reads go, and those that it writes come from
	Reread   *Reread        // optional
}

// CommitPrefix is where the commits are.
func (l Log) CommitPrefix() string { return l.Prefix + "/log" }

// CommitName is a commit's key below the log's prefix.
func CommitName(seq uint64) string { return fmt.Sprintf("log/%020d", seq) }

func (l Log) commitKey(seq uint64) string { return l.Prefix + "/" + CommitName(seq) }

func (l Log) blobKey(hash skill.Hash) string { return l.Prefix + "/blobs/" + hash.String() }

// getCommit reads an oversized object as an empty, and so malformed, one.
func (l Log) getCommit(ctx context.Context, seq uint64) ([]byte, error) {
	object, err := l.Store.Get(ctx, l.commitKey(seq), maxCommitSize)
	if errors.Is(err, store.ErrTooLarge) {
		return nil, nil
	}
	return object, err
}

// download fetches a version's large files. One that is missing or wrong is left out.
func (l Log) download(ctx context.Context, files skill.Tree) error {
	for _, f := range files {
		if f.Size <= maxInline {
			continue
		}
		if _, err := l.Contents.Blob(f.Hash); err == nil {
			continue
		}
		data, err := l.Store.Get(ctx, l.blobKey(f.Hash), f.Size)
		if err == nil && skill.Sum(data) == f.Hash {
			err = l.Contents.Put(map[skill.Hash][]byte{f.Hash: data})
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrTooLarge) {
			return err
		}
	}
	return nil
}

// Recall fetches the files of an earlier version, which a client that joined
// from a pack lacks. The error is skill.ErrNoBlob if the store lacks one too.
func (l Log) Recall(ctx context.Context, history []Change, files skill.Tree) error {
	if err := l.download(ctx, files); err != nil {
		return err
	}
	wanted := map[skill.Hash]bool{}
	for _, f := range files {
		if has, err := l.Contents.Has(f.Hash); err != nil {
			return err
		} else if !has && f.Size > maxInline {
			return skill.ErrNoBlob
		} else if !has {
			wanted[f.Hash] = true
		}
	}
	for _, c := range history { // a file is in the commit of the first version that has it
		if c.Seq == 0 || !HasAny(c.Files, wanted) {
			continue
		}
		object, err := l.getCommit(ctx, c.Seq)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		_, b := split(object)
		found := map[skill.Hash][]byte{}
		for hash := range wanted {
			if data, ok := b.inline[hash]; ok {
				found[hash] = data
				delete(wanted, hash)
			} else if b.erased[hash] {
				return skill.ErrNoBlob
			}
		}
		if err := l.Contents.Put(found); err != nil {
			return err
		}
	}
	if len(wanted) > 0 {
		return skill.ErrNoBlob
	}
	return nil
}
