//go:build linux || darwin

package mount

import (
	"cmp"
	"path"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"skillclaw/fs/skill"
)

func (fs *fileSystem) Rename(_ <-chan struct{}, in *fuse.RenameIn, fromName, toName string) fuse.Status {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	from, to := entry{fs.nodes[in.NodeId], fromName}, entry{fs.nodes[in.Newdir], toName}
	if fs.movedIntoOldName(from, to) {
		to = entry{to.parent.parent, to.parent.name}
	}
	oldName, err := fs.clearRename(from, to, in.Flags&renameExchange != 0)
	if err == nil {
		err = fs.rename(from, to, in.Flags)
	}
	if err == nil {
		fs.vacate(oldName)
	}
	return fuse.ToStatus(err)
}

func (fs *fileSystem) rename(from, to entry, flags uint32) error {
	fromDir, _, err := fs.handle(from.parent)
	if err != nil {
		return err
	}
	defer unix.Close(fromDir)
	toDir, _, err := fs.handle(to.parent)
	if err != nil {
		return err
	}
	defer unix.Close(toDir)
	moved, replaced := fs.named[from], fs.named[to]
	rename := func() error { return renameAt(fromDir, from.name, toDir, to.name, flags) }
	exchange := flags&renameExchange != 0
	if exchange {
		err = rename()
	} else {
		err = fs.displace(replaced, rename)
	}
	if err != nil {
		return err
	}
	fs.note(from.parent, from.name)
	fs.note(to.parent, to.name)
	fs.detach(moved)
	fs.detach(replaced)
	fs.attach(moved, to.parent, to.name)
	if exchange {
		fs.attach(replaced, from.parent, from.name)
	}
	return nil
}

// clearRename makes real what a rename needs, if all of it may change. It returns the old name that is being replaced, if any.
func (fs *fileSystem) clearRename(from, to entry, exchange bool) (oldName string, err error) {
	moved, replaced := fs.named[from], fs.named[to]
	if fs.settle(moved) && moved.kind != unix.S_IFDIR {
		return "", unix.EROFS // its content would not arrive
	}
	for _, n := range []*node{moved, to.parent, replaced} {
		if !fs.settle(n) {
			continue
		}
		v, err := fs.yielding(n)
		if err != nil {
			return "", err
		}
		if n == replaced && !exchange && v.oldName == fs.path(n) {
			oldName = v.oldName
		}
	}
	if exchange {
		err = fs.giveWay(replaced)
	}
	return oldName, cmp.Or(err, fs.giveWay(moved), fs.giveWay(to.parent))
}

// movedIntoOldName recognizes "mv skill old-name": mv has found a directory there, so it asks for old-name/skill.
func (fs *fileSystem) movedIntoOldName(from, to entry) bool {
	if from.name != to.name || !fs.settle(to.parent) || !fs.exists(path.Join(fs.path(from.parent), from.name, skill.Entrypoint)) {
		return false
	}
	v, err := fs.yielding(to.parent)
	return err == nil && v.oldName == fs.path(to.parent)
}
