package layout_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/mirror/layout"
	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

const (
	manifest = "manifest.jsonl"
	registry = "evolve_skill_registry.json"
)

// files is a skill's text by path.
type files map[string]string

func doc(body string) files {
	return files{"SKILL.md": "---\nname: x\ndescription: About " + body + "\n---\n" + body + "\n"}
}

func (f files) with(path, text string) files {
	f = maps.Clone(f)
	f[path] = text
	return f
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// world is a group in a directory, its log and its mirror.
type world struct {
	*testing.T
	dir    string
	log    *memoryLog
	store  *spy
	mirror *layout.Mirror
	since  uint64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	root := t.TempDir()
	st := &spy{Store: local.Store(root)}
	log := &memoryLog{heads: map[string]*group.Head{}, history: map[string][]group.Change{}, blobs: map[skill.Hash][]byte{}}
	return &world{T: t, dir: filepath.Join(root, "default"), log: log, store: st, mirror: layout.New(st, "default/")}
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (w *world) read(key string) string {
	data, _ := os.ReadFile(filepath.Join(w.dir, key))
	return string(data)
}

func (w *world) write(key, text string) {
	w.Helper()
	path := filepath.Join(w.dir, key)
	w.check(os.MkdirAll(filepath.Dir(path), 0o755))
	w.check(os.WriteFile(path, []byte(text), 0o644))
}

func (w *world) try() (mirror.Report, error) {
	report, err := w.mirror.Sync(w.Context(), mirror.Pass{Log: w.log, Since: w.since})
	if err == nil {
		w.since = w.log.seq
	}
	return report, err
}

// problems runs a pass, requires that a second changes nothing, and returns the second's problems by skill.
func (w *world) problems() map[string]string {
	w.Helper()
	_, err := w.try()
	w.check(err)
	seq := w.log.seq
	w.store.take()
	report, err := w.try()
	w.check(err)
	w.equal("writes of a second pass", w.store.writes(), []string(nil))
	w.equal("the log's length after a second pass", w.log.seq, seq)
	w.equal("the mark", w.mark(), report.Mark)
	problems := map[string]string{}
	for _, p := range report.Problems {
		problems[p.Skill] = p.Message
	}
	return problems
}

func (w *world) sync() {
	w.Helper()
	w.equal("problems", w.problems(), map[string]string{})
}

func (w *world) mark() string {
	mark, err := w.mirror.Mark(w.Context())
	w.check(err)
	return mark
}

// wantHistory requires that the log has just these versions of a skill.
func (w *world) wantHistory(name string, want ...files) {
	w.Helper()
	var got []files
	for _, c := range w.log.history[name] {
		version := files{}
		for _, f := range c.Files {
			version[f.Path] = string(w.log.blobs[f.Hash])
		}
		got = append(got, version)
	}
	w.equal("the history of "+name, got, want)
}

// wantPublished requires that the manifest, the registry, the latest files and the copy all have a version.
func (w *world) wantPublished(name string, version int, want files) {
	w.Helper()
	line, listing := w.lines()[name], w.listings()[name]
	history, _ := listing["history"].([]any)
	if line == nil || len(history) == 0 {
		w.Fatalf("%s is not listed: %v, %v", name, line, listing)
	}
	var stored object
	dir := fmt.Sprintf("skills/%s/versions/v%d/", name, version)
	w.check(json.Unmarshal([]byte(w.read(dir+"bundle.json")), &stored))
	for _, o := range []object{line, listing, history[len(history)-1].(object)} {
		w.equal("the version of "+name, o["version"], float64(version))
		for key, value := range bundle(want) {
			w.equal(key, fmt.Sprint(o[key]), fmt.Sprint(value))
			w.equal(key+" of the copy", fmt.Sprint(stored[key]), fmt.Sprint(value))
		}
	}
	w.equal("sha256", line["sha256"], sum(want["SKILL.md"]))
	w.equal("skill_id", line["skill_id"], sum(name)[:12])
	for path, text := range want {
		w.equal("the latest "+path, w.read("skills/"+name+"/"+key(path)), text)
		w.equal("the copy of "+path, w.read(dir+key(path)), text)
	}
}

// spy notes the calls to a store, and lets a test act before each.
type spy struct {
	store.Store
	before func(call string) error

	mu    sync.Mutex
	calls []string
}

func (s *spy) note(verb, key string) error {
	call := verb + " " + strings.TrimPrefix(key, "default/")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	if s.before == nil {
		return nil
	}
	return s.before(call)
}

// once calls fn before the first such call.
func (s *spy) once(call string, fn func()) {
	s.before = func(c string) error {
		if c == call {
			s.before = nil
			fn()
		}
		return nil
	}
}

func (s *spy) take() (calls []string) {
	calls, s.calls = s.calls, nil
	return calls
}

func (s *spy) writes() (writes []string) {
	for _, call := range s.take() {
		if verb, _, _ := strings.Cut(call, " "); verb == "Put" || verb == "Create" || verb == "Delete" {
			writes = append(writes, call)
		}
	}
	return writes
}

func (s *spy) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	if err := s.note("Get", key); err != nil {
		return nil, err
	}
	return s.Store.Get(ctx, key, limit)
}

func (s *spy) Stat(ctx context.Context, key string) (store.Info, error) {
	if err := s.note("Stat", key); err != nil {
		return store.Info{}, err
	}
	return s.Store.Stat(ctx, key)
}

func (s *spy) List(ctx context.Context, prefix string) ([]store.Info, error) {
	if err := s.note("List", prefix); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, prefix)
}

func (s *spy) Put(ctx context.Context, key string, data []byte) (string, error) {
	if err := s.note("Put", key); err != nil {
		return "", err
	}
	return s.Store.Put(ctx, key, data)
}

func (s *spy) Create(ctx context.Context, key string, data []byte) error {
	if err := s.note("Create", key); err != nil {
		return err
	}
	return s.Store.Create(ctx, key, data)
}

func (s *spy) Delete(ctx context.Context, key string) error {
	if err := s.note("Delete", key); err != nil {
		return err
	}
	return s.Store.Delete(ctx, key)
}

func (s *spy) DropOld(_ context.Context, prefix string) error { return s.note("DropOld", prefix) }

// memoryLog is a mirror.Log in which the last import wins, unless its skill is removed.
type memoryLog struct {
	seq      uint64
	heads    map[string]*group.Head
	history  map[string][]group.Change
	blobs    map[skill.Hash][]byte
	imported []mirror.Version
}

func (l *memoryLog) Heads(context.Context) (map[string]*group.Head, error) {
	return maps.Clone(l.heads), nil
}

func (l *memoryLog) History(_ context.Context, name string) ([]group.Change, error) {
	return l.history[name], nil
}

func (l *memoryLog) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := l.blobs[hash]; ok {
		return data, nil
	}
	return nil, skill.ErrNoBlob
}

func (l *memoryLog) Import(_ context.Context, versions []mirror.Version) (map[int]error, error) {
	refused := map[int]error{}
	for i, v := range versions {
		source, clean := group.Source{Mirror: "skillclaw", ID: v.ID}, files{}
		for path, data := range v.Files {
			clean[path] = string(data)
		}
		delete(clean, ".env")
		clean["SKILL.md"] = strings.ReplaceAll(clean["SKILL.md"], "\r\n", "\n")
		if _, err := skill.ParseHeader([]byte(clean["SKILL.md"])); err != nil {
			refused[i] = err
		} else if !slices.ContainsFunc(l.history[v.Skill], func(c group.Change) bool { return c.Source == source }) {
			old := l.heads[v.Skill]
			l.commit(v.Skill, clean, source).Author = v.Author
			if old != nil && old.Removed {
				l.heads[v.Skill] = old
			}
			l.imported = append(l.imported, v)
		}
	}
	return refused, nil
}

func (l *memoryLog) commit(name string, content files, source group.Source) *group.Head {
	var tree []skill.File
	for path, text := range content {
		hash := skill.Sum([]byte(text))
		l.blobs[hash] = []byte(text)
		tree = append(tree, skill.File{Path: path, Hash: hash, Size: int64(len(text))})
	}
	l.seq++
	l.history[name] = append(l.history[name], group.Change{Skill: name, Files: skill.NewTree(tree), Source: source})
	l.heads[name] = &group.Head{Version: len(l.history[name]), Files: tree, Source: source, Seq: l.seq, Author: "ann", Time: time.Unix(int64(l.seq), 0)}
	return l.heads[name]
}

func (l *memoryLog) edit(name string, content files) *group.Head {
	return l.commit(name, content, group.Source{})
}

func (l *memoryLog) remove(name string) {
	l.seq++
	l.heads[name] = &group.Head{Files: l.heads[name].Files, Removed: true, Seq: l.seq}
}
