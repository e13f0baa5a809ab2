//go:build linux

package e2e

import (
	"io/fs"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

func TestALinkedSkillIsSharedButNeverWrittenThrough(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		source := ann.Home.Mkdir("src")
		text := source.Add("deploy")
		source.Write("deploy/.git/HEAD", "ref: refs/heads/secret-branch\n")
		ann.Claude.Link("deploy", source.Join("deploy"))
		ann.Sync()
		ann.MustRun("skills", "push", "deploy")
		bob.Claude.Await("deploy/SKILL.md", text)

		text = source.Edit("deploy", 2, "Edited in the checkout.")
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", text)

		checkout := source.Snapshot()
		bob.Claude.Write("deploy/notes.md", "Bob's notes.\n")
		text = bob.Claude.Edit("deploy", 9, "Bob's step.")
		relay(bob, ann)
		ann.Codex.Want("deploy/SKILL.md", text)
		source.WantTree(checkout)
		wantEqual(t, "the type of the link", ann.Claude.Stat("deploy").Mode().Type(), fs.ModeSymlink)

		// The checkout is behind now, which must not be read as an edit.
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", text)

		bob.MustRun("skills", "remove", "deploy")
		relay(bob, ann)
		source.WantTree(checkout)
		wantNoTrace(t, store, "secret-branch")
	})
}

func TestLinksOutOfASkillAreNotFollowed(t *testing.T) {
	const secret = "stands in for a private key"
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		ann.Home.Write(".ssh/id_rsa", secret)
		key := ann.Home.Join(".ssh/id_rsa")
		wasOpened := watchOpens(t, key)

		ann.Claude.Link("absolute/key", key)
		ann.Claude.Link("relative/key", "../../../.ssh/id_rsa")
		ann.Claude.Link("folder/keys", filepath.Dir(key))
		ann.Claude.Link("chain/first", "second")
		ann.Claude.Link("chain/second", key)
		for _, name := range []string{"absolute", "relative", "folder", "chain"} {
			ann.Claude.Add(name)
		}
		ann.Claude.Link("disguised/SKILL.md", key)
		share(ann, bob, "harmless")

		wantEqual(t, "whether the key was opened", wasOpened(), false)
		for _, dir := range []rig.Dir{store, ann.Codex, bob.Claude} {
			wantNoTrace(t, dir, secret, ".ssh")
		}
	})
}

// watchOpens returns a function that reports whether anyone has opened the file since.
func watchOpens(t *testing.T, path string) func() bool {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	rig.Check(t, err)
	t.Cleanup(func() { _ = unix.Close(fd) })
	_, err = unix.InotifyAddWatch(fd, path, unix.IN_OPEN)
	rig.Check(t, err)
	return func() bool {
		n, _ := unix.Read(fd, make([]byte, 4096))
		return n > 0
	}
}

func TestOddFilesHangNothing(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		if mode == rig.FUSE {
			rig.NeedLinuxMount(t, "makes no named pipes, since macOS can't make one under a mount")
		}
		m := rig.NewMachine(t, "ann", "claude", "codex", "hermes")
		plant := func(root rig.Dir, name string) {
			root.Add(name)
			root.Link(name+"/dangling", "nowhere")
			root.Link(name+"/loop", "loop")
			root.Link(name+"/parent", "..")
			root.Link(name+"-dangling", "nowhere")
			root.Link(name+"-loop", name+"-loop")
			root.Mkdir(name + "-pipe")
			for _, fifo := range []string{name + "/pipe", name + "/.gitignore", name + ".pipe", name + "-pipe/SKILL.md"} {
				rig.Check(t, unix.Mkfifo(root.Join(fifo), 0o644))
			}
		}
		plant(m.Hermes, "early")
		m.Hermes.Link("category/cycle", "../category")
		early := m.Hermes.Snapshot()
		m.Mount(mode)
		plant(m.Claude, "late")
		late := m.Claude.Sub("late").Snapshot()

		seed(m, "harmless")
		m.Hermes.WantFiles(early)
		m.Claude.Sub("late").WantTree(late)
	})
}
