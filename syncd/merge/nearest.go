package merge

import (
	"bytes"
	"errors"
	"strings"

	"skillclaw/fs/skill"
)

// Nearest returns the version that tree was most likely made from: the one that
// takes the fewest changed lines to become it. It passes over versions whose
// files can't be had, and returns nil if that leaves none.
//
// Two versions tie when tree changes the line in which they differ. The older
// is then taken, which makes a conflict, unless tree keeps most of the words
// that the newer one added or its author is known to have seen that one.
func Nearest(versions []skill.Tree, tree skill.Tree, blobs skill.Blobs, seen func(index int) bool) (nearest skill.Tree, err error) {
	var least distance
	for i, version := range versions {
		d, err := between(version, tree, blobs)
		if errors.Is(err, skill.ErrNoBlob) {
			continue
		}
		if err != nil {
			return nil, err
		}
		better := nearest == nil || d.lines < least.lines
		if !better && d.lines == least.lines {
			step, err := between(nearest, version, blobs)
			if err != nil && !errors.Is(err, skill.ErrNoBlob) {
				return nil, err
			}
			better = seen(i) || least.includes(step)
		}
		if better {
			nearest, least = version, d
		}
	}
	return nearest, nil
}

// distance is the editing that lies between two versions.
type distance struct {
	lines int
	words map[string]int // how many more of each the second has
}

// includes reports whether d adds most of the text that step adds.
func (d distance) includes(step distance) bool {
	added, kept := 0, 0
	for word, n := range step.words {
		added += max(n, 0) * len(word)
		kept += max(min(n, d.words[word]), 0) * len(word)
	}
	return added > 0 && 3*kept >= 2*added
}

func between(a, b skill.Tree, blobs skill.Blobs) (d distance, err error) {
	d.words = map[string]int{}
	for _, path := range skill.Paths(a, b) {
		files := [2]skill.File{a.Get(path), b.Get(path)}
		if files[0].Hash == files[1].Hash {
			continue
		}
		var texts [2][]byte
		for i, f := range files {
			if f.Exists() && f.Size <= MaxText {
				if texts[i], err = blobs.Blob(f.Hash); err != nil {
					return d, err
				}
			}
		}
		if bytes.Equal(texts[0], texts[1]) || !IsText(texts[0]) || !IsText(texts[1]) {
			d.lines++
			continue
		}
		d.lines += LineDistance(texts[0], texts[1])
		for i, sign := range [2]int{-1, 1} {
			for word := range strings.FieldsSeq(string(texts[i])) {
				d.words[word] += sign
			}
		}
	}
	return d, nil
}
