package nacos

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"skillclaw/fs/skill"
)

// bundle is a downloaded version, as near as can be to what its author had.
type bundle struct {
	files   map[string][]byte
	tree    skill.Tree
	stored  document // as Nacos has it
	stamp   stamp
	meaning string
}

func openBundle(name string, archive []byte) (*bundle, error) {
	files, err := unpack(name, archive)
	if err != nil {
		return nil, err
	}
	if _, ok := files[skill.Entrypoint]; !ok {
		return nil, &skill.FileError{Path: skill.Entrypoint, Err: errors.New("missing")}
	}
	b := &bundle{files: files}
	text, err := skill.Normalize(files[skill.Entrypoint])
	if err == nil {
		b.stored, err = parseDocument(text)
	}
	if err != nil {
		return nil, &skill.FileError{Path: skill.Entrypoint, Err: err}
	}
	var doc document
	doc, b.stamp = b.stored.restore()
	files[skill.Entrypoint] = doc.bytes()
	for path, data := range files {
		b.tree = append(b.tree, skill.File{Path: path, Hash: skill.Sum(data), Size: int64(len(data))})
	}
	b.tree = skill.NewTree(b.tree)
	b.meaning = meaningOf(doc, b.tree)
	return b, nil
}

// intact reports whether the bundle is still the upload that its stamp describes.
func (b *bundle) intact() bool {
	return b.stamp.content == contentOf(b.tree) || !b.stored.commented() && b.stamp.meaning == b.meaning
}

// content is that of the author's own files, however Nacos has laid them out.
func (b *bundle) content() string {
	if b.intact() {
		return b.stamp.content
	}
	return contentOf(b.tree)
}

// bare returns a tree without its execute bits, which Nacos does not keep.
func bare(tree skill.Tree) skill.Tree {
	tree = slices.Clone(tree)
	for i := range tree {
		tree[i].Exec = false
	}
	return tree
}

// mend returns the files with what Nacos took from an unprotected upload put
// back from the log's latest version. lost lists the damaged files that the log lacks.
func (b *bundle) mend(head skill.Tree, blobs skill.Blobs) (files map[string][]byte, lost []string) {
	files = maps.Clone(b.files)
	logged := func(path string) ([]byte, bool) {
		if !head.Get(path).Exists() {
			return nil, false
		}
		data, err := blobs.Blob(head.Get(path).Hash)
		return data, err == nil
	}
	for _, f := range b.tree {
		data := files[f.Path]
		if !decoded(f.Path) || !utf8.Valid(data) || !bytes.Contains(data, []byte("\ufffd")) {
			continue
		}
		switch old, ok := logged(f.Path); {
		case ok && !utf8.Valid(old):
			files[f.Path] = old
		case !b.intact() && !bytes.Equal(old, data) && bytes.IndexByte(data, 0) >= 0:
			lost = append(lost, f.Path)
			delete(files, f.Path)
		}
	}
	if b.stamp != (stamp{}) {
		return files, lost
	}
	for _, f := range head {
		if _, sent := files[f.Path]; dropped(f.Path) && !sent {
			if old, ok := logged(f.Path); ok {
				files[f.Path] = old
			}
		}
	}
	old, _ := logged(skill.Entrypoint)
	if earlier, err := parseDocument(old); err == nil {
		doc, _ := b.stored.refill(earlier).restore()
		if _, err := skill.ParseHeader(doc.bytes()); err == nil {
			files[skill.Entrypoint] = doc.bytes()
		}
	}
	return files, lost
}
