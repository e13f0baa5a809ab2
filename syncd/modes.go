package syncd

import (
	"path"
	"slices"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

// Windows has no execute bits, so a folder there can never change one. Its files borrow them from the versions that they came from.

// lendModes gives a scan's files their execute bits. en is nil for a new directory.
func (b *batch) lendModes(name, dir string, en *entry, stamps folder.Stamps) {
	var written, earlier []skill.Tree
	if en != nil {
		written, earlier = []skill.Tree{en.Target}, []skill.Tree{en.Base, en.Target}
	}
	if name == "" {
		name = path.Base(dir)
	}
	earlier = append(earlier, filesOf(b.library.head(name)))
	if !en.shown() { // it may be another skill, renamed
		for _, old := range b.hidden.names(b.Path()) {
			if gone := b.entries.Get(old); gone != nil && b.now.Sub(gone.Hidden) < renameWindow {
				written = append(written, gone.Base)
			}
		}
	}
	for i := range stamps {
		stamps[i].Exec = lentMode(stamps[i].File, written, earlier)
	}
}

// lentMode is the bit of the very file in a written tree, else of an earlier one with its path, else of one that it was renamed from.
func lentMode(f skill.File, written, earlier []skill.Tree) bool {
	for _, tree := range written {
		if same := tree.Get(f.Path); same.Hash == f.Hash {
			return same.Exec
		}
	}
	for _, tree := range earlier {
		if old := tree.Get(f.Path); old.Exists() {
			return old.Exec
		}
	}
	return f.Exec || slices.ContainsFunc(slices.Concat(earlier...), func(old skill.File) bool {
		return old.Exec && (old.Hash == f.Hash && f.Size > 0 || skill.Fold(old.Path) == skill.Fold(f.Path))
	})
}
