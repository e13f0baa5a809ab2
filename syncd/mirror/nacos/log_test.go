package nacos_test

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/merge"
	"skillclaw/syncd/mirror"
)

// memoryLog is a mirror.Log that merges an import from the nearest version, and sets it aside on a conflict.
type memoryLog struct {
	heads   map[string]*group.Head
	history map[string][]group.Change
	blobs   map[skill.Hash][]byte
	changes uint64
	since   uint64 // the last change that a finished pass had
}

func newMemoryLog() *memoryLog {
	return &memoryLog{heads: map[string]*group.Head{}, history: map[string][]group.Change{}, blobs: map[skill.Hash][]byte{}}
}

func (l *memoryLog) Heads(context.Context) (map[string]*group.Head, error) {
	return maps.Clone(l.heads), nil
}

func (l *memoryLog) History(_ context.Context, name string) ([]group.Change, error) {
	return l.history[name], nil
}

func (l *memoryLog) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := l.blobs[hash]; ok {
		return data, nil
	}
	return nil, skill.ErrNoBlob
}

func (l *memoryLog) PutBlob(data []byte) (skill.Hash, error) {
	l.blobs[skill.Sum(data)] = data
	return skill.Sum(data), nil
}

func (l *memoryLog) Import(_ context.Context, versions []mirror.Version) (map[int]error, error) {
	refused := map[int]error{}
	for i, v := range versions {
		clean := files{}
		for path, data := range v.Files {
			clean[path] = string(data)
		}
		delete(clean, ".env")
		c := group.Change{Skill: v.Skill, Files: l.tree(clean), Source: group.Source{Mirror: "nacos", ID: v.ID}}
		if _, err := skill.ReadHeader(c.Files, l); err != nil || c.Files.Check() != nil {
			refused[i] = errors.Join(err, c.Files.Check())
			continue
		}
		if slices.ContainsFunc(l.history[v.Skill], func(old group.Change) bool { return old.Source == c.Source }) {
			continue
		}
		base, err := merge.Nearest(l.origins(v), c.Files, l, func(int) bool { return false })
		if err != nil {
			return nil, err
		}
		head := l.heads[v.Skill]
		c.Aside = head != nil && (head.Removed || !base.Equal(head.Files))
		l.commit(c)
		if c.Aside && head.Live() {
			if merged, err := merge.Trees(base, head.Files, c.Files, l); err == nil && !merged.Equal(head.Files) {
				l.commit(group.Change{Skill: v.Skill, Files: merged})
			}
		}
	}
	return refused, nil
}

// origins returns the versions that Nacos may have shown.
func (l *memoryLog) origins(v mirror.Version) (trees []skill.Tree) {
	had := v.Origin
	if had == nil || !slices.ContainsFunc(l.history[v.Skill], had) {
		had = func(c group.Change) bool { return c.Source.ID != "" || c.Seq <= l.since }
	}
	for _, c := range l.history[v.Skill] {
		if !c.Removed && had(c) {
			trees = append(trees, c.Files)
		}
	}
	return trees
}

func (l *memoryLog) commit(c group.Change) {
	l.changes++
	c.ID, c.Seq = rand.Text(), l.changes
	if c.From != "" {
		l.history[c.Skill], l.history[c.From] = l.history[c.From], nil
		l.heads[c.From] = &group.Head{ID: c.ID, Files: c.Files, Removed: true, MovedTo: c.Skill}
	}
	l.history[c.Skill] = append(l.history[c.Skill], c)
	if !c.Aside {
		l.heads[c.Skill] = &group.Head{ID: c.ID, Files: c.Files, Removed: c.Removed, Source: c.Source}
	}
}

func (l *memoryLog) tree(f files) skill.Tree {
	var tree []skill.File
	for path, text := range f {
		hash, _ := l.PutBlob([]byte(text))
		tree = append(tree, skill.File{Path: path, Hash: hash, Size: int64(len(text)), Exec: strings.HasSuffix(path, ".sh")})
	}
	return skill.NewTree(tree)
}

func (l *memoryLog) files(tree skill.Tree) files {
	f := files{}
	for _, file := range tree {
		f[file.Path] = string(l.blobs[file.Hash])
	}
	return f
}
