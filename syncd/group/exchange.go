package group

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

const (
	// batchSize bounds the bytes that one exchange holds in memory, give or take a skill.
	batchSize = 8 << 20
	// farBehind is the number of commits in a row after which a reader looks for packs.
	farBehind = 16
)

// Exchange is one round trip to the store: it reads the commits after a
// position or, if there are none, writes the next. It shares no state with its
// space, so it can wait on the store in a goroutine of its own.
type Exchange struct {
	log    Log
	after  Position
	verify bool // reread the last commits first
	probe  bool // try the store's create-if-absent before writing
	send   []Change
	inline map[skill.Hash][]byte
	upload []skill.Hash
}

// Result is what an exchange brought, for Space.Finish.
type Result struct {
	Err  error
	More bool // another exchange is needed to catch up
	Lost bool // another writer took the commit's number

	commits  []commit
	atEnd    bool // there was nothing more to read
	diverged bool // the store no longer has the last commits that we read
	probed   bool
}

// Run does the exchange's I/O.
func (x *Exchange) Run(ctx context.Context) Result {
	var r Result
	if x.verify || len(x.send) > 0 {
		r.diverged, r.Err = x.log.lacks(ctx, x.after)
	}
	if r.Err == nil && !r.diverged {
		r.Err = x.read(ctx, &r)
	}
	if r.Err == nil && r.atEnd && len(x.send) > 0 {
		if r.More = len(r.commits) > 0; !r.More {
			r.Err = x.write(ctx, &r)
		}
	}
	r.More = r.More || !r.atEnd
	return r
}

func (x *Exchange) read(ctx context.Context, r *Result) (err error) {
	r.atEnd = false
	for at, size, n := x.after, 0, 0; size < batchSize; n++ {
		if n == farBehind || n == 0 && at.Seq == 0 && x.verify {
			if at, err = x.readPacks(ctx, at, r); err != nil || r.diverged {
				return err
			}
		}
		object, err := x.log.getCommit(ctx, at.Seq+1)
		if r.atEnd = errors.Is(err, store.ErrNotFound); r.atEnd {
			return nil
		}
		if err != nil {
			return err
		}
		c, err := decode(at, object)
		if err != nil {
			return err
		}
		if c.fault == nil && c.prev != at.Hash && c.prev != at.link().Hash {
			// Either the log was replaced under us, or this commit is wrong.
			if r.diverged, err = x.log.lacks(ctx, at); err != nil || r.diverged {
				return err
			}
			c.ignore(errors.New("it does not follow the commit before it"))
		}
		for _, change := range c.changes {
			if change.Files.Size() > maxInline && change.check() == nil {
				if err := x.log.download(ctx, change.Files); err != nil {
					return err
				}
			}
		}
		r.commits = append(r.commits, c)
		at, size = c.Position, size+len(object)
	}
	return nil
}

func (x *Exchange) write(ctx context.Context, r *Result) error {
	if x.probe {
		if err := x.log.probe(ctx); err != nil {
			return err
		}
		r.probed = true
	}
	for _, hash := range x.upload { // content goes before whatever points to it
		if err := x.log.upload(ctx, hash); err != nil {
			return err
		}
	}
	seq := x.after.Seq + 1
	object, err := encode(header{format, seq, x.after.link().Hash, rand.Text()[:8], x.send}, body{inline: x.inline})
	if err != nil {
		return err
	}
	switch err := x.log.Store.Create(ctx, x.log.commitKey(seq), object); {
	case errors.Is(err, store.ErrExists):
		// We lost the race, or met our own first try: read, rebase and go on.
		r.More, r.Lost = true, true
		if err := x.read(ctx, r); err != nil || len(r.commits) > 0 || r.diverged {
			return err
		}
		return fmt.Errorf("%s exists but can't be read", x.log.commitKey(seq))
	case err != nil:
		return err
	}
	for i := range x.send {
		x.send[i].Seq = seq
	}
	r.commits = []commit{{Position: x.after.next(chainHash(object)), changes: x.send, checked: true}}
	return nil
}

// upload stores a large file, unless an earlier try did.
func (l Log) upload(ctx context.Context, hash skill.Hash) error {
	data, err := l.Contents.Blob(hash)
	if err != nil {
		return err
	}
	if info, err := l.Store.Stat(ctx, l.blobKey(hash)); err == nil && info.Size == int64(len(data)) {
		return nil
	}
	_, err = l.Store.Put(ctx, l.blobKey(hash), data)
	return err
}

// Prepare returns the next exchange with the space's log. The cache must have
// been flushed, so that nothing is sent which a crash would forget.
func (s *Space) Prepare(log Log, verify, send bool) (*Exchange, error) {
	at := s.progress.Get(progressKey)
	x := &Exchange{log: log, after: at.Position, verify: verify || at.Rejoining, probe: !at.Probed, inline: map[skill.Hash][]byte{}}
	if !send || at.Rejoining {
		return x, nil
	}
	size := int64(0)
	for _, p := range s.outbox {
		if p.Hold != nil {
			continue
		}
		if size > batchSize && !x.send[len(x.send)-1].Aside { // an imported version and its merge go together
			break
		}
		x.send = append(x.send, p.Change)
		for _, f := range p.Files {
			size += int64(len(f.Path)) + 128
			if p.BaseFiles.Get(f.Path).Hash == f.Hash { // the log has it
				continue
			}
			if err := x.add(f, s.cache); err != nil && (!p.Aside || !errors.Is(err, skill.ErrNoBlob)) {
				return nil, fmt.Errorf("%s/%s: %w", p.Skill, f.Path, err)
			}
			size += int64(len(x.inline[f.Hash]))
		}
		if p.Erases != nil { // a purge erases its own commit too, which must not hold a file that was accepted since
			break
		}
	}
	return x, nil
}

// add has the exchange send a file's content.
func (x *Exchange) add(f skill.File, blobs skill.Blobs) error {
	if f.Size <= maxInline {
		data, err := blobs.Blob(f.Hash)
		if err == nil {
			x.inline[f.Hash] = data
		}
		return err
	}
	has, err := x.log.Contents.Has(f.Hash)
	if has && !slices.Contains(x.upload, f.Hash) {
		x.upload = append(x.upload, f.Hash)
	}
	if !has && err == nil {
		return skill.ErrNoBlob
	}
	return err
}
