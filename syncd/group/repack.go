package group

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"

	"skillclaw/fs/skill"
)

const (
	// PackEvery is the number of commits that are worth a pack.
	PackEvery = 24

	partSize  = 8 << 20
	smallPack = 64 << 10 // always merged into the next
)

// Pack is a snapshot of the end of a space's log, ready to be written.
type Pack struct {
	end     Position
	changes []Change
	files   []skill.Hash
}

// Pack takes a snapshot of the commits from first on. The cache must have been flushed.
func (s *Space) Pack(first uint64) (p Pack, err error) {
	p.end = s.Position()
	p.changes, err = s.since(first)
	seen, listed := map[string]bool{}, map[skill.Hash]bool{}
	for _, c := range p.changes {
		head := s.heads.Get(c.Skill)
		if head == nil || head.MovedTo != "" || head.Removed && s.Purged(head.Files) || seen[c.Skill] {
			continue
		}
		seen[c.Skill] = true
		for _, f := range head.Files {
			if f.Size <= maxInline && !listed[f.Hash] {
				listed[f.Hash], p.files = true, append(p.files, f.Hash)
			}
		}
	}
	slices.SortFunc(p.files, compareHashes) // so that each part fills its own stretch of a reader's cache
	return p, err
}

// Repack packs the commits that no pack has, with a snapshot that take gives.
//
// It merges the last packs into the new one until each is larger than all after
// it together. So a join reads a logarithmic number of packs, and the checkpoint
// is written again only when as much as its own size has been committed.
func (l Log) Repack(ctx context.Context, take func(first uint64) (Pack, error)) error {
	packs, err := l.listPacks(ctx)
	if err != nil {
		return err
	}
	var chain []*storedPack
	for seq := uint64(0); ; seq = chain[len(chain)-1].last {
		next, err := l.farthest(ctx, packs, seq)
		if err != nil {
			return err
		}
		if next == nil {
			break
		}
		chain = append(chain, next)
	}
	kept, later := len(chain), int64(smallPack)
	for i, p := range slices.Backward(chain) {
		if p.size < later {
			kept = i
		}
		later += p.size
	}
	first := uint64(1)
	if kept > 0 {
		first = chain[kept-1].last + 1
	}
	pack, err := take(first)
	if err != nil || len(chain) > 0 && pack.end.Seq <= chain[len(chain)-1].last {
		return err
	}
	if err := l.writePack(ctx, first, pack); err != nil {
		return err
	}
	return l.deletePacks(ctx, slices.DeleteFunc(packs, func(p *storedPack) bool { return slices.Contains(chain[:kept], p) }))
}

func (l Log) deletePacks(ctx context.Context, packs []*storedPack) error {
	for _, p := range packs {
		for _, key := range p.keys { // part 0 comes first
			if err := l.Store.Delete(ctx, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l Log) writePack(ctx context.Context, first uint64, pack Pack) error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return err
	}
	dir := l.packPrefix() + fmt.Sprintf(packName, first, pack.end.Seq, pack.end.Hash, rand.Text()[:8])
	put := func(number int, part packPart, b body) error {
		object, err := encode(part, b)
		if err == nil {
			_, err = l.Store.Put(ctx, partKey(dir, number), encoder.EncodeAll(object, nil))
		}
		return err
	}
	head, headBody, err := pack.nextPart(l.Contents)
	for head.Parts = 1; err == nil && len(pack.changes)+len(pack.files) > 0; head.Parts++ {
		var part packPart
		var b body
		if part, b, err = pack.nextPart(l.Contents); err == nil {
			err = put(head.Parts, part, b)
		}
	}
	if err != nil {
		return err
	}
	return put(0, head, headBody)
}

// nextPart takes one part's worth from the pack.
func (p *Pack) nextPart(blobs skill.Blobs) (packPart, body, error) {
	part, b, size := packPart{Format: format, End: p.end}, body{inline: map[skill.Hash][]byte{}}, 0
	for ; size < partSize && len(p.changes) > 0; p.changes = p.changes[1:] {
		part.Changes = append(part.Changes, p.changes[0])
		size += 300 + 150*len(p.changes[0].Files)
	}
	for ; size < partSize && len(p.files) > 0; p.files = p.files[1:] {
		data, err := blobs.Blob(p.files[0])
		if errors.Is(err, skill.ErrNoBlob) { // of a removed skill
			continue
		}
		if err != nil {
			return part, b, err
		}
		b.inline[p.files[0]], size = data, size+len(data)+80
	}
	return part, b, nil
}
