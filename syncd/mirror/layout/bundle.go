package layout

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// bundle lists the files of a version. It is a bundle.json, and a part of manifest lines and registry records.
type bundle struct {
	Format     string `json:"format,omitempty"`
	Entrypoint string `json:"entrypoint,omitempty"`
	TreeHash   string `json:"tree_sha256,omitempty"`
	Files      []file `json:"files,omitempty"`
	// FromLog repeats TreeHash if we wrote the version. A flag would not do, as a push keeps the fields that it doesn't know.
	FromLog string `json:"from_log,omitempty"`
}

func (b bundle) ours() bool { return b.FromLog != "" && b.FromLog == b.TreeHash }

type file struct {
	Path string `json:"path"`
	Hash string `json:"sha256"`
	Size int64  `json:"size"`
}

// bundleOf returns the bundle that a Python client would make of a tree.
func bundleOf(tree skill.Tree) bundle {
	b := bundle{Format: "bundle_v1", Entrypoint: skill.Entrypoint}
	for _, f := range tree {
		if bundled(f.Path) {
			b.Files = append(b.Files, file{f.Path, f.Hash.String(), f.Size})
		}
	}
	b.TreeHash = treeHash(b.Files)
	return b
}

var unbundledDirs = []string{".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}

// bundled reports whether a Python client keeps a file, under that name. Were
// any other listed, its copy of the skill would never match the manifest.
func bundled(name string) bool {
	dir, base := path.Split(name)
	return name == strings.TrimSpace(name) &&
		base != ".DS_Store" && path.Ext(base) != ".pyc" && path.Ext(base) != ".pyo" &&
		!slices.ContainsFunc(strings.Split(dir, "/"), func(d string) bool { return slices.Contains(unbundledDirs, d) })
}

func treeHash(files []file) string {
	var text []byte
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b file) int { return strings.Compare(a.Path, b.Path) }) {
		text = fmt.Appendf(text, "%s\x00%s\x00%d\n", f.Path, f.Hash, f.Size)
	}
	return skill.Sum(text).String()
}

// record describes one version of a skill, as the registry's history does.
type record struct {
	Version int    `json:"version"`
	DocHash string `json:"content_sha"`
	Time    string `json:"timestamp"`
	Action  string `json:"action"`
	bundle
}

// legacy reports whether the record predates bundles. It then stands for a SKILL.md alone, of unknown size.
func (r record) legacy() bool { return len(r.Files) == 0 }

// id is the version's name in the log.
func (r record) id() string {
	if r.legacy() {
		return r.DocHash
	}
	return treeHash(r.Files)
}

// files lists the version's files, with the largest size that each may have.
func (r record) files() []file {
	if r.legacy() {
		return []file{{skill.Entrypoint, r.DocHash, skill.MaxDocumentSize}}
	}
	return r.Files
}

func (r record) size() (size int64) {
	for _, f := range r.files() {
		size += f.Size
	}
	return size
}

// check reports why the version's files are not to be fetched.
func (r record) check() error {
	var tree []skill.File
	for _, f := range r.files() {
		var hash skill.Hash
		if err := hash.UnmarshalText([]byte(f.Hash)); err != nil {
			return &skill.FileError{Path: f.Path, Err: err}
		}
		tree = append(tree, skill.File{Path: f.Path, Hash: hash, Size: f.Size})
	}
	if err := skill.NewTree(tree).Check(); err != nil {
		return err
	}
	if !r.legacy() && r.TreeHash != "" && r.TreeHash != r.id() {
		return errors.New("tree_sha256 is not the hash of the listed files")
	}
	return nil
}

// idsOf returns every id that a record of a logged version may have.
func idsOf(tree skill.Tree, source group.Source) (ids []string) {
	if source.Mirror == mirrorName {
		ids = append(ids, source.ID)
	}
	b := bundleOf(tree)
	if len(b.Files) == 1 {
		ids = append(ids, b.Files[0].Hash)
	}
	return append(ids, b.TreeHash)
}

// is reports whether the record stands for a head's files. The two may differ
// by what an import cleans away, such as CRLF or a .env file.
func (r record) is(head *group.Head) bool {
	return head != nil && slices.Contains(idsOf(head.Files, head.Source), r.id())
}

// plausible returns a version number that is safe to count on from, or 0.
func plausible(version int) int {
	if version < 0 || version > 1e9 {
		return 0
	}
	return version
}
