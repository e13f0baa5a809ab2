package group

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// A pack stands for a run of commits: all their changes, and the files of the
// skills as the run leaves them. The one that starts at commit 1 is a checkpoint.
// It is stored in compressed parts, each laid out like a commit. Part 0 is written last.
type packPart struct {
	Format  int      `json:"format"`
	End     Position `json:"end"`
	Parts   int      `json:"parts,omitempty"` // in part 0
	Changes []Change `json:"changes"`
}

// storedPack is a pack as a listing shows it.
type storedPack struct {
	dir         string
	first, last uint64
	hash        skill.Hash // of its last commit
	size        int64
	parts       int
	finished    bool
	keys        []string
}

const (
	packName    = "%020d-%020d-%64s-%s" // the last field is random
	packWorkers = 3
)

var errBadPack = errors.New("the pack is damaged")

func (l Log) packPrefix() string { return l.Prefix + "/packs/" }

func partKey(dir string, part int) string { return dir + "/" + strconv.Itoa(part) }

func (l Log) listPacks(ctx context.Context) (packs []*storedPack, err error) {
	objects, err := l.Store.List(ctx, l.packPrefix())
	for _, o := range objects {
		if dir := path.Dir(o.Key); len(packs) == 0 || packs[len(packs)-1].dir != dir {
			packs = append(packs, &storedPack{dir: dir})
		}
		p := packs[len(packs)-1]
		p.keys, p.size, p.parts = append(p.keys, o.Key), p.size+o.Size, p.parts+1
		var hash, random string
		if _, err := fmt.Sscanf(strings.TrimPrefix(p.dir, l.packPrefix()), packName, &p.first, &p.last, &hash, &random); err == nil && o.Key == partKey(p.dir, 0) {
			p.finished = p.hash.UnmarshalText([]byte(hash)) == nil
		}
	}
	return packs, err
}

// farthest returns the pack of this log that takes a reader farthest from seq, or nil.
func (l Log) farthest(ctx context.Context, packs []*storedPack, seq uint64) (*storedPack, error) {
	packs = slices.DeleteFunc(slices.Clone(packs), func(p *storedPack) bool { return !p.finished || p.first > seq+1 || p.last <= seq })
	slices.SortStableFunc(packs, func(a, b *storedPack) int { return int(b.last - a.last) })
	for _, p := range packs {
		if has, err := l.has(ctx, p.last, p.hash); has || err != nil {
			return p, err
		}
	}
	return nil, nil
}

// readPacks reads on from at as far as packs go, and returns where that is.
func (x *Exchange) readPacks(ctx context.Context, at Position, r *Result) (Position, error) {
	packs, err := x.log.listPacks(ctx)
	for start := at; err == nil; {
		var p *storedPack
		if p, err = x.log.farthest(ctx, packs, at.Seq); err != nil || p == nil {
			break
		}
		if at == start { // no link to our last commit would show that the log was replaced
			if r.diverged, err = x.log.lacks(ctx, at); err != nil || r.diverged {
				break
			}
		}
		var c commit
		switch c, err = x.log.readPack(ctx, p, at.Seq); {
		case err == nil:
			r.commits, at = append(r.commits, c), c.Position
		case errors.Is(err, store.ErrNotFound): // it has just been merged into another
			return at, nil
		case errors.Is(err, errBadPack): // the commits serve instead, until it is written again
			_ = x.log.Store.Delete(ctx, partKey(p.dir, 0))
			p.finished, err = false, nil
		}
	}
	return at, err
}

// readPack returns a pack's changes after seq as one commit, with their files in the cache and checked.
func (l Log) readPack(ctx context.Context, p *storedPack, seq uint64) (commit, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxCommitSize), zstd.WithDecoderConcurrency(min(p.parts, packWorkers)))
	if err != nil {
		return commit{}, err
	}
	defer decoder.Close()
	parts := make([]packPart, p.parts)
	tasks, taskCtx := errgroup.WithContext(ctx)
	tasks.SetLimit(packWorkers)
	for i := range parts {
		tasks.Go(func() error { return l.readPart(taskCtx, decoder, partKey(p.dir, i), &parts[i]) })
	}
	if err := tasks.Wait(); err != nil {
		return commit{}, err
	}
	c := commit{Position: parts[0].End, checked: true}
	if c.Seq != p.last || c.Hash != p.hash || parts[0].Parts != len(parts) {
		return c, errBadPack
	}
	// Its reader would find the log broken at once, read it again, and come back here.
	if has, err := l.has(ctx, c.Seq-1, c.Before); !has {
		return c, cmp.Or(err, errBadPack)
	}
	floor := p.first
	for _, part := range parts {
		for _, change := range part.Changes {
			if change.Seq < floor || change.Seq > p.last {
				return c, errBadPack
			}
			if floor = change.Seq; change.Seq > seq {
				c.changes = append(c.changes, change)
			}
		}
	}
	return c, l.checkLatest(ctx, c.changes)
}

func (l Log) readPart(ctx context.Context, decoder *zstd.Decoder, key string, part *packPart) error {
	object, err := l.Store.Get(ctx, key, maxCommitSize)
	if err != nil && !errors.Is(err, store.ErrTooLarge) {
		return err
	}
	if object, err = decoder.DecodeAll(object, nil); err != nil {
		return errBadPack
	}
	line, b := split(object)
	err = json.Unmarshal(line, part)
	switch {
	case part.Format > format:
		return ErrNewerFormat
	case err != nil || slices.ContainsFunc(part.Changes, func(c Change) bool { return c.check() != nil }):
		return errBadPack
	}
	return l.Contents.Put(b.inline)
}

// checkLatest vets the files of the skills that the changes leave alive.
func (l Log) checkLatest(ctx context.Context, changes []Change) error {
	latest := map[string]skill.Tree{}
	for _, c := range changes {
		if c.Aside {
			c.Files = latest[c.subject()]
		}
		delete(latest, c.subject())
		if c.Files != nil {
			latest[c.Skill] = c.Files
		}
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(packWorkers)
	const skillsPerTask = 256
	for names := range slices.Chunk(slices.Sorted(maps.Keys(latest)), skillsPerTask) {
		tasks.Go(func() error {
			for _, name := range names {
				if err := l.download(ctx, latest[name]); err != nil {
					return err
				}
				if refusal, err := checkContents(nil, latest[name], l.Contents); refusal != nil {
					return errBadPack
				} else if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return tasks.Wait()
}
