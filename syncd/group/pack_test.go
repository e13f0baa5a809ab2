package group_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

func (m *member) repack() {
	check(m.t, m.cache.Flush())
	check(m.t, m.log().Repack(m.t.Context(), m.Pack))
}

// file returns a file that does not compress.
func (m *member) file(seed byte, size int) skill.File {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	hash, err := m.cache.PutBlob(data)
	check(m.t, err)
	return skill.File{Path: "data", Hash: hash, Size: int64(size)}
}

type counting struct {
	store.Store
	gets *atomic.Int64
}

func (c counting) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	c.gets.Add(1)
	return c.Store.Get(ctx, key, limit)
}

func packsIn(t *testing.T, dir string) []string {
	packs, err := filepath.Glob(filepath.Join(dir, "team", "packs", "*"))
	check(t, err)
	return packs
}

func TestPacksStayFewAndTakeAReaderFromAnywhere(t *testing.T) {
	ann, early, dir := pair(t)
	const rounds = 64
	for i := range rounds {
		ann.save(group.Change{Skill: fmt.Sprint("s", i)}, "a", ann.file(byte(i), 100<<10))
		sync(ann)
		ann.repack()
		if n := len(packsIn(t, dir)); n > 8 {
			t.Fatalf("%d packs after %d rounds", n, i)
		}
	}
	for _, m := range []*member{early, join(t, ann.store)} {
		gets := new(atomic.Int64)
		m.store = counting{m.store, gets}
		sync(m)
		if m.Position() != ann.Position() || m.Len() != ann.Len() || gets.Load() > rounds*2/3 {
			t.Errorf("%d skills at %d, after %d reads", m.Len(), m.Position().Seq, gets.Load())
		}
		m.want("s40", "a", 1)
	}
}

func TestASmallEditDoesNotRewriteALargeCheckpoint(t *testing.T) {
	ann, _, dir := pair(t)
	ann.save(group.Change{Skill: "big"}, "a", ann.file(1, 200<<10))
	sync(ann)
	ann.repack()
	checkpoint := packsIn(t, dir)[0]
	ann.save(x, "Xbc")
	sync(ann)
	ann.repack()
	if packs := packsIn(t, dir); len(packs) != 2 || packs[0] != checkpoint {
		t.Errorf("got %v", packs)
	}
}

func TestAPackThatIsDamagedOrOfALostLogIsPassedOver(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T, dir string) (letters string, version int){
		"damaged": func(t *testing.T, dir string) (string, int) {
			check(t, os.WriteFile(filepath.Join(packsIn(t, dir)[0], "0"), []byte("rubbish"), 0o600))
			return "Xbc", 2
		},
		"lost": func(t *testing.T, dir string) (string, int) {
			check(t, os.Remove(filepath.Join(dir, "team", group.CommitName(2))))
			return "abc", 1
		},
	} {
		t.Run(name, func(t *testing.T) {
			ann, _, dir := pair(t)
			ann.save(x, "Xbc")
			sync(ann)
			ann.repack()
			letters, version := spoil(t, dir)
			carol := join(t, ann.store)
			sync(carol)
			carol.want("x", letters, version)
		})
	}
}

func TestAMemberWhoJoinedFromAPackRefillsALogWithWhatItHas(t *testing.T) {
	ann, _, dir := pair(t)
	for _, letters := range []string{"Xbc", "XYc", "XYZ"} {
		ann.save(x, letters)
		sync(ann)
	}
	ann.repack()
	carol := join(t, ann.store)
	sync(carol)
	for seq := uint64(2); seq <= 4; seq++ {
		check(t, os.Remove(filepath.Join(dir, "team", group.CommitName(seq))))
	}
	sync(carol, ann, carol)
	for _, m := range []*member{ann, carol} {
		m.want("x", "XYZ", 2)
		if len(m.conflicts) > 0 {
			t.Errorf("got %+v", m.conflicts[0])
		}
	}
}

// restoring loses a commit just before the next one is written.
type restoring struct {
	store.Store
	lose func()
}

func (r restoring) Create(ctx context.Context, key string, data []byte) error {
	if strings.HasSuffix(key, group.CommitName(3)) {
		r.lose()
	}
	return r.Store.Create(ctx, key, data)
}

func TestACommitThatLandsAfterAGapIsOfferedAgain(t *testing.T) {
	ann, bob, dir := pair(t)
	ann.save(x, "Xbc")
	sync(ann)
	ann.store = restoring{ann.store, func() { check(t, os.Remove(filepath.Join(dir, "team", group.CommitName(2)))) }}
	ann.save(x, "XYc")
	sync(ann)
	ann.store = local.Store(dir)
	bob.save(group.Change{Skill: "y"}, "d")
	sync(bob, ann, bob)
	for _, m := range []*member{ann, bob} {
		m.want("x", "XYc", 3)
		m.want("y", "d", 1)
	}
}

// weighing counts the bytes that are read.
type weighing struct {
	store.Store
	read *int
}

func (w weighing) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	data, err := w.Store.Get(ctx, key, limit)
	*w.read += len(data)
	return data, err
}

func TestALargeCommitIsRereadOnlyWhenItChanges(t *testing.T) {
	ann, bob, dir := pair(t)
	for i := range byte(3) {
		ann.save(group.Change{Skill: fmt.Sprint("s", i)}, "a", ann.file(i, 200<<10))
	}
	sync(ann, ann)
	read := 0
	ann.store = weighing{ann.store, &read}
	if sync(ann); read > 10<<10 {
		t.Errorf("a check read %d bytes", read)
	}
	check(t, os.Remove(filepath.Join(dir, "team", group.CommitName(2))))
	bob.save(x, "Xbc", bob.file(7, 200<<10))
	bob.save(x, "XYc", bob.file(8, 200<<10))
	sync(bob, ann, bob)
	ann.want("x", "XYc", 3)
	bob.want("s2", "a", 1)
}
