//go:build unix

package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/platform/agents"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, root, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
	check(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
}

// openPolled opens a folder as macOS does and scans it all. The test runs the poller's rounds.
func openPolled(t *testing.T, root string) *Folder {
	t.Helper()
	time.Sleep(Quiet)
	opts := Options{Agent: agents.Agent{Categories: true}, Changed: func() {}, Served: func() []string { return []string{root} }}
	f, err := open(root, opts, true)
	check(t, err)
	t.Cleanup(f.Close)
	f.watcher.close()
	dirs, err := f.Find(".")
	check(t, err)
	for _, dir := range dirs {
		_, err := f.Scan(dir, nil, skill.Contents{})
		check(t, err)
	}
	return f
}

func wantRound(t *testing.T, f *Folder, want ...string) {
	t.Helper()
	f.watcher.poller.round()
	if got := f.Changes(); !slices.Equal(got, want) {
		t.Fatalf("a round found %q, want %q", got, want)
	}
}

func TestPollingFindsEveryKindOfChange(t *testing.T) {
	root, checkout := t.TempDir(), t.TempDir()
	for _, name := range []string{"a/SKILL.md", "a/docs/x.md", "ml/b/SKILL.md", "web/c/SKILL.md"} {
		write(t, root, name, "old")
	}
	write(t, checkout, "SKILL.md", "old")
	check(t, os.Symlink(checkout, filepath.Join(root, "linked")))
	f := openPolled(t, root)
	wantRound(t, f)
	write(t, root, "a/docs/x.md", "new")
	write(t, checkout, "SKILL.md", "new")
	wantRound(t, f, "a/docs/x.md", "linked/SKILL.md")
	write(t, root, "a/.DS_Store", "litter")
	wantRound(t, f)
	check(t, os.Chmod(filepath.Join(root, "a/SKILL.md"), 0o755))
	wantRound(t, f, "a/SKILL.md")
	check(t, os.Rename(filepath.Join(root, "ml/b"), filepath.Join(root, "web/b")))
	wantRound(t, f, "ml/b", "web/b")
	check(t, os.RemoveAll(filepath.Join(root, "a/docs")))
	write(t, root, "d/SKILL.md", "new")
	wantRound(t, f, "a/docs", "d")
	wantRound(t, f)
}

func TestPollingTenThousandSkillsHoldsNoDescriptorAndBoundsARound(t *testing.T) {
	const skills = 10_000
	descriptors := func() int {
		open, err := filepath.Glob("/dev/fd/*")
		check(t, err)
		return len(open)
	}
	root, before := t.TempDir(), descriptors()
	for i := range skills {
		write(t, root, fmt.Sprintf("s%04d/SKILL.md", i), "old")
	}
	f := openPolled(t, root)
	if after := descriptors(); after > before+10 {
		t.Fatalf("the folder holds %d descriptors", after-before)
	}
	const late = "s9900/SKILL.md"
	write(t, root, late, "new")
	rounds, start := 0, time.Now()
	for ; rounds < 100 && !slices.Contains(f.Changes(), late); rounds++ {
		f.watcher.poller.round()
	}
	t.Logf("%d rounds of %v", rounds, time.Since(start)/time.Duration(rounds))
	if rounds < 5 || rounds > 15 {
		t.Fatalf("the edit was found after %d rounds", rounds)
	}
	// What was edited lately, and what is new, does not wait for its turn.
	write(t, root, late, "newer")
	write(t, root, "z/SKILL.md", "new")
	wantRound(t, f, late, "z")
	_, err := f.Find("z")
	check(t, err)
	write(t, root, "z/notes.md", "new")
	wantRound(t, f, "z/notes.md")
}

// mounted stands for a mount that lets every change through.
type mounted struct{}

func (mounted) Mounted() bool                               { return true }
func (mounted) Writers([]string) ([]string, error)          { return nil, nil }
func (mounted) Replace(_ string, change func() error) error { return change() }
func (mounted) Move(_, _ string, change func() error) error { return change() }
func (mounted) Refresh(string)                              {}
func (mounted) Wake([]string)                               {}

func TestACoveredFolderIsNeverReachedByPath(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "agent")
	root, under := filepath.Join(parent, "skills"), filepath.Join(parent, "real")
	write(t, root, "a/SKILL.md", "old")
	f := openPolled(t, root)
	f.Cover(mounted{})
	// From here on the path is a loop, so any use of it fails.
	check(t, os.Rename(root, under))
	check(t, os.Symlink("skills", root))

	write(t, under, "a/SKILL.md", "new")
	f.Note("noted")
	wantRound(t, f, "a/SKILL.md", "noted")
	time.Sleep(Quiet)
	check(t, f.Begin())
	contents := skill.Contents{}
	snap, err := f.Scan("a", nil, contents)
	check(t, err)
	tree := snap.Stamps.Tree()
	check(t, f.Apply([]Update{{Dir: "b", To: tree}}, contents)[0].Err)
	check(t, f.Move("b", "ml/c"))
	check(t, f.Exclude([]string{"ml/c"}))
	if data, err := os.ReadFile(filepath.Join(under, "ml/c/SKILL.md")); string(data) != "new" {
		t.Fatalf("got %q, %v", data, err)
	}
	check(t, os.Rename(parent, parent+"-moved"))
	if !f.Displaced() {
		t.Fatal("the folder has moved with its parent, unnoticed")
	}
}
