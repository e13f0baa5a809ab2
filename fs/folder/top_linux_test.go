package folder

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"skillclaw/fs/skill"
)

// Looking up "." is harmless on Linux, but inotify tells when the root is opened by it.
func TestTheRootIsNotOpenedAgain(t *testing.T) {
	root := t.TempDir()
	write(t, root, "ml/a/SKILL.md", "old")
	f := openPolled(t, root)
	f.Cover(mounted{})
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	check(t, err)
	defer unix.Close(watch)
	_, err = unix.InotifyAddWatch(watch, root, unix.IN_OPEN)
	check(t, err)
	after := func(what string, err error) {
		t.Helper()
		check(t, err)
		events := make([]byte, 1<<16)
		n, _ := unix.Read(watch, events)
		for at := 0; at < n; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&events[at]))
			if at += unix.SizeofInotifyEvent + int(event.Len); event.Len == 0 {
				t.Errorf("%s opened the root", what)
			}
		}
	}

	contents := skill.Contents{}
	snap, err := f.Scan("ml/a", nil, contents)
	after("a scan", err)
	after("an update", f.Apply([]Update{{Dir: "b", To: snap.Stamps.Tree()}}, contents)[0].Err)
	wantRound(t, f, "b")
	after("polling", nil)
	dirs, err := f.Find(".")
	if after("a listing", err); len(dirs) != 2 {
		t.Errorf("found %q", dirs)
	}
	after("looking for a spelling", f.Vacant("café", "café"))
	after("excluding", f.Exclude(dirs))
}
