//go:build bench && linux

package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillclaw/cache"
	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/mirror/layout"
	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
	"skillclaw/syncd/store/s3"
	"skillclaw/syncd/upkeep"
	"skillclaw/test/fake/front"
	fakes3 "skillclaw/test/fake/s3"
	"skillclaw/test/rig"
)

// groupID is the one that rig.Machine.UseBucket sets.
const groupID = "team"

// A history is the past of a group, made in seconds by the product's own log and upkeep code with no daemon around it.
type history struct {
	b      *testing.B
	dir    string
	cache  *cache.Cache
	space  *group.Space
	log    group.Log
	packer *upkeep.Keeper
	packs  *packMeter
	writer writer
	skills int
}

func newHistory(b *testing.B) *history {
	dir, err := os.MkdirTemp("/dev/shm", "history") // where a sync costs nothing
	rig.Check(b, err)
	b.Cleanup(func() { rig.Check(b, os.RemoveAll(dir)) })
	h := &history{b: b, dir: filepath.Join(dir, "store"), writer: newWriter(-1)}
	rig.Check(b, os.Mkdir(h.dir, 0o700))
	h.cache, err = cache.Open(dir)
	rig.Check(b, err)
	b.Cleanup(func() { rig.Check(b, h.cache.Close()) })
	h.space, err = group.Open(h.cache, groupID)
	rig.Check(b, err)
	h.log = group.Log{Store: local.Store(h.dir), Prefix: groupID, Kind: "group", Contents: h.cache.Stored}
	h.packs = &packMeter{Store: h.log.Store}
	h.packer = h.keeper(h.packs)
	return h
}

func (h *history) keeper(st store.Store, mirrors ...mirror.Mirror) *upkeep.Keeper {
	log := h.log
	log.Store = st
	return upkeep.New(upkeep.Options{Packs: true, Mirrors: mirrors}, log, soleWriter{h.space}, "history", slog.Default())
}

func (h *history) commits() int { return int(h.space.Position().Seq) }

// add queues the next skill of the library.
func (h *history) add() {
	var files []skill.File
	for path, text := range skillFiles(h.skills) {
		files = append(files, h.file(path, text))
	}
	h.queue(h.skills, skill.NewTree(files), "added")
	h.skills++
}

// edit queues a new last line for a skill, any of which is as likely.
func (h *history) edit() {
	i := h.writer.random.IntN(h.skills)
	doc := h.file(skill.Entrypoint, skillFiles(i)[skill.Entrypoint]+"\n"+h.writer.sentence()+"\n")
	h.queue(i, h.space.Head(skillName(i)).Files.With(doc.Path, doc), "edited")
}

func (h *history) file(path, text string) skill.File {
	hash, err := h.cache.PutBlob([]byte(text))
	rig.Check(h.b, err)
	return skill.File{Path: path, Hash: hash, Size: int64(len(text))}
}

func (h *history) queue(i int, files skill.Tree, reason string) {
	c := group.Change{ID: rand.Text(), Skill: skillName(i), Files: files, Author: "carol", Time: time.Now().UTC(), Reason: reason}
	rig.Check(h.b, h.space.Queue(c, "", nil))
}

// commit sends what is queued, and packs the log when a member would.
func (h *history) commit() {
	for h.space.Sendable() {
		x, err := h.space.Prepare(h.log, false, true)
		rig.Check(h.b, err)
		result := x.Run(h.b.Context())
		_, err = h.space.Finish(result)
		rig.Check(h.b, errors.Join(result.Err, err))
	}
	if h.commits()%group.PackEvery == 0 {
		h.tend(h.packer)
	}
}

func (h *history) tend(k *upkeep.Keeper) {
	rig.Check(h.b, h.cache.Flush())
	rig.Check(h.b, k.Now(h.b.Context()))
}

// serve returns a bucket that holds the group as it is now, with no chore left to do.
func (h *history) serve(b *testing.B) *front.Server {
	h.tend(h.keeper(h.log.Store, layout.New(h.log.Store, groupID)))
	s := fakes3.StartWith(b, os.DirFS(h.dir))
	bucket, err := s3.New(s3.Options{Endpoint: s.Endpoint, Bucket: s.Bucket, Region: s.Region, AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey})
	rig.Check(b, err)
	h.tend(h.keeper(bucket, layout.New(bucket, groupID))) // the manifest has another tag there
	s.Take()
	return s
}

// export writes the latest version of every skill to a folder.
func (h *history) export(dir rig.Dir) {
	for name, head := range h.space.Committed() {
		for _, f := range head.Files {
			data, err := h.cache.Blob(f.Hash)
			rig.Check(h.b, err)
			dir.Write(name+"/"+f.Path, string(data))
		}
	}
}

// soleWriter is the upkeep.Space of a group's only member.
type soleWriter struct{ space *group.Space }

func (s soleWriter) With(_ context.Context, fn func(*group.Space) error) error { return fn(s.space) }
func (soleWriter) CatchUp(context.Context) error                               { return nil }
func (soleWriter) Active() bool                                                { return true }

func (soleWriter) Report(context.Context, []upkeep.Problem) error { return nil }

func (soleWriter) Import(context.Context, string, uint64, []mirror.Version) (map[int]error, error) {
	return nil, errors.New("the mirror has a version that the log never had")
}

// A packMeter is a store that adds up what packing asks of it.
type packMeter struct {
	store.Store
	traffic
}

func (m *packMeter) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	data, err := m.Store.Get(ctx, key, limit)
	m.count("GET", key, len(data))
	return data, err
}

func (m *packMeter) Put(ctx context.Context, key string, data []byte) (string, error) {
	m.count("PUT", key, len(data))
	return m.Store.Put(ctx, key, data)
}

func (m *packMeter) List(ctx context.Context, prefix string) ([]store.Info, error) {
	m.count("LIST", prefix, 0)
	return m.Store.List(ctx, prefix)
}

func (m *packMeter) Delete(ctx context.Context, key string) error {
	m.count("DELETE", key, 0)
	return m.Store.Delete(ctx, key)
}

// count leaves out the lease and the state, which a pack shares with the mirror's pass.
func (m *packMeter) count(method, key string, size int) {
	if strings.HasPrefix(key, logPrefix) || strings.HasPrefix(key, packPrefix) {
		m.traffic.count(method)
		m.bytes += float64(size)
	}
}
