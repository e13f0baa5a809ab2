package merge

import (
	"bytes"
	"errors"
	"slices"

	"skillclaw/fs/skill"
)

// distance is how much editing lies between two versions. Typing breaks a tie of lines.
type distance struct{ lines, typing int }

// Nearest returns the version that tree was most likely made from: the last of
// those that take the least editing to become it. It passes over versions whose
// files can't be had, and returns nil if that leaves none.
func Nearest(versions []skill.Tree, tree skill.Tree, blobs skill.Blobs) (nearest skill.Tree, err error) {
	var least distance
	for _, version := range slices.Backward(versions) {
		d, err := between(version, tree, blobs)
		if errors.Is(err, skill.ErrNoBlob) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if nearest == nil || d.lines < least.lines || d.lines == least.lines && clearlyLess(d.typing, least.typing) {
			nearest, least = version, d
		}
	}
	return nearest, nil
}

// clearlyLess leaves to the newer version a line that was rewritten, and so is far from both.
func clearlyLess(a, b int) bool { return 2*a < b }

func between(a, b skill.Tree, blobs skill.Blobs) (d distance, err error) {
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
		d.typing += TypingDistance(texts[0], texts[1])
	}
	return d, nil
}
