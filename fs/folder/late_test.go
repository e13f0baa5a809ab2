//go:build unix

package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"skillclaw/fs/skill"
)

// update gives the skill at dir a SKILL.md with the text or, given none, removes it.
func update(t *testing.T, f *Folder, dir, text string) error {
	t.Helper()
	contents := skill.Contents{}
	snap, err := f.Scan(dir, nil, contents)
	check(t, err)
	var to skill.Tree
	if text != "" {
		hash, err := contents.PutBlob([]byte(text))
		check(t, err)
		to = skill.Tree{{Path: skill.Entrypoint, Hash: hash, Size: int64(len(text))}}
	}
	return f.Apply([]Update{{Dir: dir, From: snap.Stamps, To: to}}, contents)[0].Err
}

func wantText(t *testing.T, root, pattern, want string) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(root, pattern))
	if check(t, err); len(names) != 1 {
		t.Fatalf("%s matches %q", pattern, names)
	}
	if got, err := os.ReadFile(names[0]); string(got) != want {
		t.Fatalf("%s has %q, %v; want %q", pattern, got, err, want)
	}
}

// lateWriter has the SKILL.md of the skill "a" open from before any update.
func lateWriter(t *testing.T, root string) (f *Folder, writeLate func(string)) {
	if !portable {
		t.Skip("an update waits for a writer here; use -tags portablemount")
	}
	write(t, root, "a/SKILL.md", "old")
	file, err := os.OpenFile(filepath.Join(root, "a/SKILL.md"), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return openPolled(t, root), func(text string) {
		_, err := file.WriteString(text)
		check(t, err)
		time.Sleep(Quiet + Quiet/2)
	}
}

func TestALateWriteIsNoticedAndSavedWhereItsSkillHasMoved(t *testing.T) {
	root := t.TempDir()
	f, writeLate := lateWriter(t, root)
	check(t, update(t, f, "a", "new"))
	time.Sleep(Quiet)
	check(t, update(t, f, "a", "newer"))
	check(t, f.Move("a", "b"))
	wantRound(t, f, "a", "b")
	writeLate(" late")
	wantRound(t, f, "b/SKILL.md")
	check(t, f.Begin())
	wantText(t, root, "b/*", "old late")
	writeLate(" last")
	f.Close()
	wantText(t, root, "b/*", "old late last")
}

func TestALateWriteOverwritesNoEditAndRevivesNoSkill(t *testing.T) {
	for _, text := range []string{"new", ""} {
		root := t.TempDir()
		f, writeLate := lateWriter(t, root)
		check(t, update(t, f, "a", text))
		if text != "" {
			write(t, root, "a/SKILL.md", "edited")
		}
		writeLate(" late")
		check(t, f.Begin())
		wantText(t, root, "a/SKILL.md.late-*.bak", "old late")
		snap, err := f.Scan("a", nil, skill.Contents{})
		if text == "" {
			if !errors.Is(err, ErrNoEntrypoint) {
				t.Fatalf("the removed skill gives %v", err)
			}
		} else if wantText(t, root, "a/SKILL.md", "edited"); len(snap.Skipped) != 1 || !errors.Is(snap.Skipped[0], errLate) {
			t.Fatalf("the scan says %v, %v", snap.Skipped, err)
		}
	}
}

func TestAReplacedFileThatHasAnotherNameIsLeftAlone(t *testing.T) {
	root := t.TempDir()
	f, writeLate := lateWriter(t, root)
	check(t, os.Link(filepath.Join(root, "a/SKILL.md"), filepath.Join(t.TempDir(), "private.md")))
	time.Sleep(Quiet + Quiet/2)
	check(t, update(t, f, "a", "new"))
	writeLate(" private")
	check(t, f.Begin())
	wantText(t, root, "a/*", "new")
}

func TestFewReplacedFilesAreHeldAndNotForEver(t *testing.T) {
	root := t.TempDir()
	for i := range mostHeld + 20 {
		name := fmt.Sprintf("s%d/SKILL.md", i)
		write(t, root, name, "old")
		check(t, os.Chtimes(filepath.Join(root, name), time.Time{}, time.Now().Add(-time.Minute)))
	}
	f, writeLate := lateWriter(t, root)
	check(t, update(t, f, "a", "new"))
	for i := range mostHeld + 20 {
		check(t, update(t, f, fmt.Sprint("s", i), "new"))
	}
	if len(f.replaced.files) != mostHeld {
		t.Fatalf("%d files are held", len(f.replaced.files))
	}
	writeLate(" late")
	for _, h := range f.replaced.files {
		h.until = time.Now()
	}
	if f.watcher.poller.round(); len(f.replaced.files) != 1 {
		t.Fatalf("%d files are held past their time, want the one with a late write", len(f.replaced.files))
	}
	check(t, f.Begin())
	wantText(t, root, "a/*", "old late")
}

// saving stands for a mount through which a save ends just as an update asks for the lock.
type saving struct {
	mounted
	save func()
}

func (m saving) Replace(_ string, change func() error) error { m.save(); return change() }

func TestASaveInTheLastInstantStopsAnUpdate(t *testing.T) {
	for _, text := range []string{"new", ""} {
		root := t.TempDir()
		write(t, root, "a/SKILL.md", "old")
		f := openPolled(t, root)
		f.Cover(saving{save: func() { write(t, root, "a/SKILL.md", "saved") }})
		if err := update(t, f, "a", text); !errors.Is(err, ErrChanged) {
			t.Errorf("an update to %q gives %v", text, err)
		}
		wantText(t, root, "a/*", "saved")
	}
}
