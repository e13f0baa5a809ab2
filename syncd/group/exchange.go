package group

import (
	"context"
	"errors"
	"fmt"

	"skillclaw/cache"
	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// batchSize bounds the bytes that one exchange holds in memory, give or take a skill.
const batchSize = 8 << 20

// Exchange is one round trip to the store: it reads the commits after a
// position or, if there are none, writes the next. It shares no state with its
// space, so it can wait on the store in a goroutine of its own.
type Exchange struct {
	store  store.Store
	prefix string
	large  cache.BlobFolder
	after  Position
	verify bool // reread the last commit first
	probe  bool // try the store's create-if-absent first
	send   []Change
	inline map[skill.Hash][]byte
	upload []skill.Hash
}

// Result is what an exchange brought, for Space.Finish.
type Result struct {
	Err  error
	More bool // another exchange is needed to catch up

	commits  []commit
	diverged bool // the store no longer has the last commit that we read
	probed   bool
}

// LogPrefix is where the commits of the space under prefix are.
func LogPrefix(prefix string) string { return prefix + "/log" }

func (x *Exchange) commitKey(seq uint64) string {
	return fmt.Sprintf("%s/%020d", LogPrefix(x.prefix), seq)
}

func (x *Exchange) blobKey(hash skill.Hash) string { return x.prefix + "/blobs/" + hash.String() }

// Run does the exchange's I/O.
func (x *Exchange) Run(ctx context.Context) Result {
	var r Result
	r.Err = x.read(ctx, &r)
	switch {
	case r.Err != nil || r.diverged:
	case len(r.commits) > 0:
		r.More = r.More || len(x.send) > 0
	case len(x.send) > 0:
		r.Err = x.write(ctx, &r)
	}
	r.More = r.More || r.diverged
	return r
}

func (x *Exchange) read(ctx context.Context, r *Result) (err error) {
	if x.verify || len(x.send) > 0 {
		if r.diverged, err = x.lacks(ctx, x.after); err != nil || r.diverged {
			return err
		}
	}
	for at, size := x.after, 0; size < batchSize; {
		object, err := x.getCommit(ctx, at.Seq+1)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		c, err := decode(at.Seq+1, object)
		if err != nil {
			return err
		}
		if c.fault == nil && c.prev != at.Hash {
			// Either the log was replaced under us, or this commit is wrong.
			if r.diverged, err = x.lacks(ctx, at); err != nil || r.diverged {
				return err
			}
			c.changes, c.fault = nil, errors.New("it does not follow the commit before it")
		}
		if err := x.download(ctx, c); err != nil {
			return err
		}
		r.commits = append(r.commits, c)
		at, size = c.Position, size+len(object)
	}
	r.More = true
	return nil
}

// getCommit reads an oversized object as an empty, and so malformed, one.
func (x *Exchange) getCommit(ctx context.Context, seq uint64) ([]byte, error) {
	object, err := x.store.Get(ctx, x.commitKey(seq), maxCommitSize)
	if errors.Is(err, store.ErrTooLarge) {
		return nil, nil
	}
	return object, err
}

// lacks reports whether the commit at p is gone or has become another.
func (x *Exchange) lacks(ctx context.Context, p Position) (bool, error) {
	if p.Seq == 0 {
		return false, nil
	}
	object, err := x.getCommit(ctx, p.Seq)
	if errors.Is(err, store.ErrNotFound) {
		return true, nil
	}
	return err == nil && chainHash(object) != p.Hash, err
}

// download fetches a commit's large files. One that is missing or wrong is
// left out, and its change is refused when the commit is applied.
func (x *Exchange) download(ctx context.Context, c commit) error {
	for _, change := range c.changes {
		if change.Files.Size() <= maxInline || change.check() != nil {
			continue
		}
		for _, f := range change.Files {
			if f.Size <= maxInline {
				continue
			}
			if _, err := x.large.Blob(f.Hash); err == nil {
				continue
			}
			data, err := x.store.Get(ctx, x.blobKey(f.Hash), f.Size)
			if err == nil && skill.Sum(data) == f.Hash {
				_, err = x.large.PutBlob(data)
			}
			if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrTooLarge) {
				return err
			}
		}
	}
	return nil
}

func (x *Exchange) write(ctx context.Context, r *Result) error {
	if x.probe {
		if err := x.checkCreate(ctx); err != nil {
			return err
		}
		r.probed = true
	}
	for _, hash := range x.upload { // content goes before whatever points to it
		data, err := x.large.Blob(hash)
		if err == nil {
			err = x.store.Create(ctx, x.blobKey(hash), data)
		}
		if err != nil && !errors.Is(err, store.ErrExists) {
			return err
		}
	}
	object, err := encode(x.after, x.send, x.inline)
	if err != nil {
		return err
	}
	next := Position{x.after.Seq + 1, chainHash(object)}
	switch err := x.store.Create(ctx, x.commitKey(next.Seq), object); {
	case errors.Is(err, store.ErrExists):
		// We lost the race: read, rebase and try again.
		if err := x.read(ctx, r); err != nil || len(r.commits) > 0 || r.diverged {
			r.More = true
			return err
		}
		return fmt.Errorf("%s exists but can't be read", x.commitKey(next.Seq))
	case err != nil:
		return err
	default:
		r.commits = []commit{{Position: next, changes: x.send, own: true}}
	}
	return nil
}

// checkCreate refuses a store that would let one commit overwrite another.
func (x *Exchange) checkCreate(ctx context.Context) error {
	for range 2 {
		err := x.store.Create(ctx, x.prefix+"/probe", fmt.Appendf(nil, "{\"format\":%d}\n", format))
		if errors.Is(err, store.ErrExists) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errors.New("the store overwrites an object that it was told only to create, so it could lose commits")
}

// Prepare returns the next exchange with the store that holds the space under
// prefix. The cache must have been flushed, so that nothing is sent which a crash would forget.
func (s *Space) Prepare(st store.Store, prefix string, verify, send bool) (*Exchange, error) {
	at := s.progress.Get(progressKey)
	x := &Exchange{
		store: st, prefix: prefix, large: s.cache.Large, after: at.Position,
		verify: verify, probe: !at.Probed, inline: map[skill.Hash][]byte{},
	}
	size := int64(0)
	for _, p := range s.outbox {
		if p.Hold != nil {
			continue
		}
		if size > batchSize || !send {
			break
		}
		x.send = append(x.send, p.Change)
		for _, f := range p.Files {
			size += int64(len(f.Path)) + 128
			switch {
			case p.BaseFiles.Get(f.Path).Hash == f.Hash: // the log has it
			case f.Size > maxInline:
				x.upload = append(x.upload, f.Hash)
			default:
				data, err := s.cache.Blob(f.Hash)
				if err != nil {
					return nil, fmt.Errorf("%s/%s: %w", p.Skill, f.Path, err)
				}
				x.inline[f.Hash] = data
				size += f.Size
			}
		}
	}
	return x, nil
}
