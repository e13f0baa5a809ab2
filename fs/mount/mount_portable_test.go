//go:build darwin || (linux && portablemount)

package mount

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// These tests play the kernel's part. In a real mount on Linux, inotify, leases
// and the kernel's retries would cover for what macOS depends on.

type kernel struct {
	*Mount
	t     *testing.T
	notes []string
}

// newKernel serves a folder that holds the file "a".
func newKernel(t *testing.T) *kernel {
	k := &kernel{Mount: &Mount{path: t.TempDir()}, t: t}
	dir, err := unix.Open(k.path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	k.ok(fuse.ToStatus(errors.Join(err, os.WriteFile(filepath.Join(k.path, "a"), []byte("old"), 0o644))))
	k.fs = newFileSystem(dir, nil, false)
	k.fs.noted = func(p string) { k.notes = append(k.notes, p) }
	t.Cleanup(func() { k.fs.OnUnmount(); k.close() })
	return k
}

var root = fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID}

func (k *kernel) ok(status fuse.Status) {
	k.t.Helper()
	if !status.Ok() {
		k.t.Fatal(status)
	}
}

func (k *kernel) lookup(name string) fuse.InHeader {
	var out fuse.EntryOut
	k.ok(k.fs.Lookup(nil, &root, name, &out))
	return fuse.InHeader{NodeId: out.NodeId}
}

func (k *kernel) open(n fuse.InHeader, flags uint32) uint64 {
	var out fuse.OpenOut
	k.ok(k.fs.Open(nil, &fuse.OpenIn{InHeader: n, Flags: flags}, &out))
	return out.Fh
}

func (k *kernel) wantText(n fuse.InHeader, handle uint64, want string) {
	k.t.Helper()
	result, status := k.fs.Read(nil, &fuse.ReadIn{InHeader: n, Fh: handle, Size: 99}, make([]byte, 99))
	k.ok(status)
	var attr fuse.AttrOut
	k.ok(k.fs.GetAttr(nil, &fuse.GetAttrIn{InHeader: n}, &attr))
	if got, _ := result.Bytes(nil); string(got) != want || int(attr.Size) != len(want) {
		k.t.Errorf("read %q from a file of %d bytes, want %q", got, attr.Size, want)
	}
}

// update replaces "a" as the daemon does.
func (k *kernel) update(text string) error {
	temp := filepath.Join(k.path, "temp")
	return k.Replace("a", func() error {
		return errors.Join(os.WriteFile(temp, []byte(text), 0o644), os.Rename(temp, filepath.Join(k.path, "a")))
	})
}

func TestEveryChangeIsNotedAndNothingElse(t *testing.T) {
	k := newKernel(t)
	noted := func(status fuse.Status, want ...string) {
		t.Helper()
		if k.ok(status); !slices.Equal(k.notes, want) {
			t.Errorf("noted %q, want %q", k.notes, want)
		}
		k.notes = nil
	}
	set := func(n fuse.InHeader, valid uint32) fuse.Status {
		in := fuse.SetAttrInCommon{InHeader: n, Valid: valid, Mode: 0o755}
		return k.fs.SetAttr(nil, &fuse.SetAttrIn{SetAttrInCommon: in}, &fuse.AttrOut{})
	}
	a := k.lookup("a")
	k.fs.Release(nil, &fuse.ReleaseIn{Fh: k.open(a, unix.O_RDONLY)})
	noted(set(root, fuse.FATTR_MTIME))
	noted(set(a, fuse.FATTR_MODE), "a")
	noted(set(a, fuse.FATTR_SIZE), "a")
	noted(k.fs.Mkdir(nil, &fuse.MkdirIn{InHeader: root, Mode: 0o755}, "d", &fuse.EntryOut{}), "d")

	d := k.lookup("d")
	var made fuse.CreateOut
	noted(k.fs.Create(nil, &fuse.CreateIn{InHeader: d, Flags: unix.O_WRONLY, Mode: 0o444}, "b", &made), "d/b")
	noted(k.fs.Rename(nil, &fuse.RenameIn{InHeader: root, Newdir: root.NodeId}, "d", "e"), "d", "e")
	_, status := k.fs.Write(nil, &fuse.WriteIn{InHeader: fuse.InHeader{NodeId: made.NodeId}, Fh: made.Fh}, []byte("x"))
	noted(status, "e/b")
	k.fs.Release(nil, &fuse.ReleaseIn{Fh: made.Fh})
	noted(fuse.OK, "e/b")
	noted(k.fs.Symlink(nil, &d, "b", "c", &fuse.EntryOut{}), "e/c")
	noted(k.fs.Unlink(nil, &d, "b"), "e/b")
}

func TestAFileIsNotReplacedUntilItsLastWriterCloses(t *testing.T) {
	k := newKernel(t)
	k.ok(k.fs.Link(nil, &fuse.LinkIn{InHeader: root, Oldnodeid: k.lookup("a").NodeId}, "link", &fuse.EntryOut{}))
	k.open(k.lookup("a"), unix.O_RDONLY)
	for _, writer := range []uint64{k.open(k.lookup("a"), unix.O_WRONLY), k.open(k.lookup("link"), unix.O_RDWR)} {
		if open, _ := k.Writers([]string{"a", "absent"}); !slices.Equal(open, []string{"a"}) {
			t.Errorf("the writers have %q", open)
		}
		if err := k.update("newer"); !errors.Is(err, folder.ErrChanged) {
			t.Errorf("an update under a writer: %v", err)
		}
		k.fs.Release(nil, &fuse.ReleaseIn{Fh: writer})
	}
	k.ok(fuse.ToStatus(k.update("newer")))
}

func TestAnUpdateFailsNoReader(t *testing.T) {
	k := newKernel(t)
	opened := k.lookup("a")
	reader := k.open(opened, unix.O_RDONLY)
	k.ok(fuse.ToStatus(k.update("newer")))
	lookedUp := k.lookup("a")
	k.ok(fuse.ToStatus(k.update("newest")))

	k.wantText(opened, reader, "old")
	k.wantText(opened, k.open(opened, unix.O_RDONLY), "old")
	k.wantText(lookedUp, k.open(lookedUp, unix.O_RDONLY), "newest")
	if status := k.fs.Open(nil, &fuse.OpenIn{InHeader: opened, Flags: unix.O_WRONLY}, &fuse.OpenOut{}); status != fuse.Status(unix.ESTALE) {
		t.Errorf("opening the old version to write: %v", status)
	}
}

// oneOldName is a shelf that has only the old name "café".
type oneOldName struct {
	folder.Shelf
	vacated string
}

func (*oneOldName) At(dir string) (folder.Shelved, bool) {
	files := []skill.File{{Path: "caf\u00e9/cre\u0300me.md", Hash: skill.Sum(nil)}}
	return folder.Shelved{Files: skill.NewTree(files), OldName: true}, dir == "caf\u00e9"
}

func (s *oneOldName) Vacate(dir string) { s.vacated = dir }

func TestTheShelfIsReachedWithAccentsEitherWay(t *testing.T) {
	k, shelf := newKernel(t), &oneOldName{}
	k.fs.shelf = shelf
	at, parent := root, root
	for _, name := range []string{"cafe\u0301", "cafe\u0301", "cr\u00e8me.md"} {
		var out fuse.EntryOut
		k.ok(k.fs.Lookup(nil, &at, name, &out))
		parent, at = at, fuse.InHeader{NodeId: out.NodeId}
	}
	k.ok(k.fs.Unlink(nil, &parent, "cr\u00e8me.md"))
	if status := k.fs.Lookup(nil, &parent, "cre\u0300me.md", &fuse.EntryOut{}); status != fuse.ENOENT || shelf.vacated != "caf\u00e9" {
		t.Errorf("after a removal, the file gives %v, and %q is vacated", status, shelf.vacated)
	}
}

func TestClosingLeavesNoDescriptor(t *testing.T) {
	k := newKernel(t)
	count := func() (open int) {
		for fd := range uintptr(256) {
			if _, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err == nil {
				open++
			}
		}
		return open
	}
	before, a := count(), k.lookup("a")
	reader, writer := k.open(a, unix.O_RDONLY), k.open(a, unix.O_WRONLY)
	k.ok(k.fs.Unlink(nil, &root, "a"))
	k.fs.Release(nil, &fuse.ReleaseIn{Fh: writer})
	k.wantText(a, reader, "old")
	k.fs.Release(nil, &fuse.ReleaseIn{Fh: reader})
	if after := count(); after != before { // macOS may not forget the node for hours
		t.Errorf("%d descriptors are open, want %d", after, before)
	}
}
