package group_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillclaw/cache"
	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

type member struct {
	*group.Space
	t         *testing.T
	cache     *cache.Cache
	store     store.Store
	screen    group.Screen
	reread    group.Reread
	conflicts []*group.Rejected
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, st store.Store) *member {
	c, err := cache.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	space, err := group.Open(c, "g")
	check(t, err)
	return &member{Space: space, t: t, cache: c, store: st}
}

const matter = "---\ndescription: d\n---\n"

// save queues a version whose body has a line for each letter.
func (m *member) save(c group.Change, letters string, extra ...skill.File) {
	doc := []byte(matter + strings.Join(strings.Split(letters, ""), "\n") + "\n")
	hash, err := m.cache.PutBlob(doc)
	check(m.t, err)
	c.ID, c.Files = rand.Text(), skill.NewTree(append(extra, skill.File{Path: skill.Entrypoint, Hash: hash, Size: int64(len(doc))}))
	check(m.t, m.Queue(c, "", m.screen))
}

func (m *member) log() group.Log {
	return group.Log{Store: m.store, Prefix: "team", Contents: m.cache.Stored, Reread: &m.reread}
}

func (m *member) trySync() error {
	for {
		check(m.t, m.cache.Flush())
		x, err := m.Prepare(m.log(), true, true)
		check(m.t, err)
		result := x.Run(m.t.Context())
		outcome, err := m.Finish(result)
		check(m.t, err)
		m.conflicts = append(m.conflicts, outcome.Conflicts...)
		if result.Err != nil || !result.More && !m.Sendable() {
			return result.Err
		}
	}
}

func sync(members ...*member) {
	for _, m := range members {
		check(m.t, m.trySync())
	}
}

func (m *member) want(name, letters string, version int) {
	m.t.Helper()
	head := m.Head(name)
	if !head.Live() {
		m.t.Fatalf("%s is missing", name)
	}
	doc, err := m.cache.Blob(head.Files.Get(skill.Entrypoint).Hash)
	check(m.t, err)
	history, err := m.History(name)
	check(m.t, err)
	if got := strings.ReplaceAll(string(doc[len(matter):]), "\n", ""); got != letters || head.Version != version || len(history) != version {
		m.t.Errorf("%s is %s v%d with %d in its history, want %s v%d", name, got, head.Version, len(history), letters, version)
	}
}

var x = group.Change{Skill: "x"}

func pair(t *testing.T) (ann, bob *member, dir string) {
	dir = t.TempDir()
	ann, bob = join(t, local.Store(dir)), join(t, local.Store(dir))
	ann.save(x, "abc")
	sync(ann, bob)
	return ann, bob, dir
}

func TestUnsentVersionsAreRebasedOneByOne(t *testing.T) {
	ann, bob, _ := pair(t)
	ann.save(x, "abZ")
	bob.save(x, "Xbc")
	bob.save(x, "XYc")
	sync(ann, bob, ann)
	ann.want("x", "XYZ", 4)
}

func TestAConflictKeepsTheLastUnsentVersion(t *testing.T) {
	ann, bob, _ := pair(t)
	base := bob.Head("x").Files
	ann.save(x, "Zbc")
	bob.save(x, "Xbc")
	bob.save(x, "XbY")
	mine := bob.Head("x").Files
	sync(ann, bob)
	bob.want("x", "Zbc", 2)
	if len(bob.conflicts) != 1 || !bob.conflicts[0].Files.Equal(mine) || !bob.conflicts[0].BaseFiles.Equal(base) {
		t.Errorf("got %+v", bob.conflicts)
	}
}

func TestAnEditAndARenameMeetInEitherOrder(t *testing.T) {
	for _, renameFirst := range []bool{true, false} {
		ann, bob, _ := pair(t)
		ann.save(group.Change{Skill: "y", From: "x"}, "Xbc")
		bob.save(x, "abY")
		if !renameFirst {
			sync(bob)
		}
		sync(ann, bob, ann)
		ann.want("y", "XbY", 3)
		if bob.Follow("x") != "y" {
			t.Error("the old name leads nowhere")
		}
	}
}

// faulty changes what a store's Create does.
type faulty struct {
	store.Store
	after func(key string, err error) error
}

func (f faulty) Create(ctx context.Context, key string, data []byte) error {
	return f.after(key, f.Store.Create(ctx, key, data))
}

func TestACommitWhoseReplyIsLostIsNotMadeTwice(t *testing.T) {
	ann, bob, _ := pair(t)
	ann.store = faulty{bob.store, func(string, error) error { return context.DeadlineExceeded }}
	ann.save(x, "Xbc")
	ann.save(x, "Ybc")
	if ann.trySync() == nil {
		t.Fatal("the fault was not reported")
	}
	ann.store = bob.store
	sync(ann, bob)
	bob.want("x", "Ybc", 3)
	if len(ann.conflicts) > 0 {
		t.Error("ann conflicts with herself")
	}
}

// recording is a store whose commits never arrive.
type recording struct {
	store.Store
	tries map[string]bool
}

func (r recording) Create(_ context.Context, _ string, data []byte) error {
	firstLine, _, _ := strings.Cut(string(data), "\n")
	r.tries[firstLine] = true
	return context.DeadlineExceeded
}

func TestATryThatLandsLateCannotPassForTheNext(t *testing.T) {
	ann, _, _ := pair(t)
	tries := map[string]bool{}
	ann.store = recording{ann.store, tries}
	ann.save(x, "Xbc")
	for range 2 {
		_ = ann.trySync()
	}
	if len(tries) != 2 {
		t.Errorf("two tries have the first lines %v", tries)
	}
}

func TestAChangeThatIsLoggedUnderAnotherNameIsReportedUnderOurs(t *testing.T) {
	ann, bob, _ := pair(t)
	bob.save(group.Change{Skill: "y"}, "abc")
	ann.save(group.Change{Skill: "z"}, "abc")
	ann.Outbox()[0].ID = bob.Outbox()[0].ID
	sync(bob)
	check(t, ann.cache.Flush())
	exchange, err := ann.Prepare(ann.log(), false, false)
	check(t, err)
	outcome, err := ann.Finish(exchange.Run(t.Context()))
	if check(t, err); ann.Head("z") != nil || !slices.Contains(outcome.Changed, "z") {
		t.Errorf("z is %v, and %v have changed", ann.Head("z"), outcome.Changed)
	}
}

func TestAPurgeEndsItsCommit(t *testing.T) {
	ann, _, _ := pair(t)
	before := ann.Position().Seq
	check(t, ann.Queue(group.Change{ID: "purge", Skill: "x", Aside: true, Erases: []skill.Hash{{1}}}, "", nil))
	ann.save(x, "Xbc")
	if sync(ann); ann.Position().Seq != before+2 {
		t.Errorf("a purge and a version took %d commits", ann.Position().Seq-before)
	}
}

func TestAStoreThatOverwritesIsRefused(t *testing.T) {
	dir := t.TempDir()
	ann := join(t, faulty{local.Store(dir), func(string, error) error { return nil }})
	ann.save(x, "abc")
	err := ann.trySync()
	if _, statErr := os.Stat(filepath.Join(dir, "team", "log")); err == nil || statErr == nil {
		t.Errorf("it was written to: %v", err)
	}
}

func TestANewerFormatStopsTheWriter(t *testing.T) {
	ann, _, _ := pair(t)
	check(t, ann.store.Create(t.Context(), fmt.Sprintf("team/log/%020d", 2), []byte(`{"format":2,"changes":{}}`)))
	ann.save(x, "Xbc")
	if err := ann.trySync(); !errors.Is(err, group.ErrNewerFormat) || !ann.Sendable() {
		t.Errorf("got %v", err)
	}
}

func TestAnUnsafeChangeIsRefusedAndTheRestOfItsCommitApplies(t *testing.T) {
	ann, bob, _ := pair(t)
	ann.save(group.Change{Skill: "escape"}, "a", skill.File{Path: "../../.bashrc", Hash: skill.Sum(nil)})
	ann.save(group.Change{Skill: "../up"}, "b")
	ann.save(group.Change{Skill: "placed", Place: "../../x"}, "c")
	ann.save(x, "Xbc")
	sync(ann, bob)
	bob.want("x", "Xbc", 2)
	if len(bob.Faults()) != 3 || bob.Len() != 1 {
		t.Errorf("%d skills, and the faults %v", bob.Len(), bob.Faults())
	}
}

func TestAHeldVersionNeverReachesTheLog(t *testing.T) {
	ann, bob, dir := pair(t)
	ann.screen = func(_, next skill.Tree) (*group.Hold, error) {
		doc, err := ann.cache.Blob(next.Get(skill.Entrypoint).Hash)
		if bytes.Contains(doc, []byte("§")) {
			return &group.Hold{}, err
		}
		return nil, err
	}
	ann.save(x, "a§c")
	ann.save(group.Change{Skill: "y", From: "x"}, "a§c")
	sync(ann, bob)
	bob.want("x", "abc", 1)
	ann.save(group.Change{Skill: "y"}, "aXc")
	sync(ann, bob)
	bob.want("y", "aXc", 2)
	commits, _ := filepath.Glob(filepath.Join(dir, "team", "log", "*"))
	for _, commit := range commits {
		if data, err := os.ReadFile(commit); err != nil || bytes.Contains(data, []byte("§")) {
			t.Errorf("%s has it (%v)", commit, err)
		}
	}
}

func TestMembersRefillALogThatLostItsEndWithoutRepeatingIt(t *testing.T) {
	ann, bob, dir := pair(t)
	ann.save(x, "Xbc")
	sync(ann, bob)
	check(t, os.Remove(filepath.Join(dir, "team", "log", fmt.Sprintf("%020d", 2))))
	bob.save(x, "XbY")
	sync(ann, bob, ann)
	carol := join(t, ann.store)
	sync(carol)
	for _, m := range []*member{ann, bob, carol} {
		m.want("x", "XbY", 3)
	}
}
