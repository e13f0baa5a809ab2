package reconcile

import (
	"errors"
	"maps"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

const maxOlder = 8

// Older holds, by path, the contents that updates have replaced since the file
// was last saved in this folder, oldest first. An open editor may still show one.
type Older map[string][]skill.File

// Replaced notes an update of the folder from one tree to another.
func (o Older) Replaced(from, to skill.Tree) Older {
	if from == nil {
		return nil // not even an empty map, since a join does this for every skill
	}
	next := Older{}
	for _, was := range from {
		now, files := to.Get(was.Path), o[was.Path]
		if now.Hash != was.Hash && !slices.Contains(files, was) {
			files = append(slices.Clone(files), was)
		}
		if len(files) > maxOlder {
			files = slices.Delete(files, 1, 2) // the oldest stays: editors are left open for weeks
		}
		if len(files) > 0 { // even if the file is to go, as the update may yet be refused
			next[was.Path] = files
		}
	}
	return next
}

// Saved notes that the folder's user changed base into saved.
func (o Older) Saved(base, saved skill.Tree) Older {
	next := maps.Clone(o)
	maps.DeleteFunc(next, func(path string, _ []skill.File) bool { return base.Get(path).Hash != saved.Get(path).Hash })
	return next
}

// Without returns o with skeletons in place of the contents that are to be erased, or nil if it has none of them.
func (o Older) Without(erased map[skill.Hash]bool, blobs merge.Blobs) (next Older, err error) {
	for path, files := range o {
		for i, f := range files {
			if !erased[f.Hash] {
				continue
			}
			text, err := blobs.Blob(f.Hash)
			if errors.Is(err, skill.ErrNoBlob) || err == nil && (f.Size > merge.MaxText || !merge.IsText(text)) {
				continue
			}
			if err == nil {
				f.Hash, err = blobs.PutBlob(merge.Skeleton(text))
			}
			if err != nil {
				return nil, err
			}
			if next == nil {
				next = maps.Clone(o)
			}
			next[path] = slices.Replace(slices.Clone(next[path]), i, i+1, f)
		}
	}
	return next, nil
}

// refresh returns a saved file as it would be had its editor shown the base.
func refresh(older []skill.File, base, saved skill.File, blobs merge.Blobs) (skill.File, error) {
	if !saved.Exists() || !base.Exists() || saved.Hash == base.Hash {
		return saved, nil
	}
	if slices.ContainsFunc(older, func(f skill.File) bool { return f.Hash == saved.Hash }) {
		return saved, merge.Conflict(saved.Path + " went back to an older version; an editor may have been open on it")
	}
	if max(saved.Size, base.Size) > merge.MaxText {
		return saved, nil
	}
	savedText, err := blobs.Blob(saved.Hash)
	if err != nil || !merge.IsText(savedText) {
		return saved, err
	}
	baseText, err := blobs.Blob(base.Hash)
	if errors.Is(err, skill.ErrNoBlob) { // purged
		return saved, nil
	}
	if err != nil {
		return saved, err
	}
	origin, originText, nearest := base, baseText, merge.LineDistance(baseText, savedText)
	places := merge.Places(baseText, savedText)
	for _, f := range slices.Backward(older) {
		if f.Size > merge.MaxText {
			continue
		}
		text, err := blobs.Blob(f.Hash)
		if errors.Is(err, skill.ErrNoBlob) {
			continue
		}
		if err != nil {
			return saved, err
		}
		shape := savedText
		if merge.IsSkeleton(text) {
			shape = merge.Skeleton(savedText)
		}
		// Of two ways to the saved text that change as many lines, the one in fewer places is likelier.
		if d := merge.LineDistance(text, shape); d < nearest || d == nearest && merge.Places(text, shape) < places {
			origin, originText, nearest, places = f, text, d, merge.Places(text, shape)
		}
	}
	if merge.IsSkeleton(originText) {
		return saved, merge.Conflict(saved.Path + " seems to come from an editor that was open on a purged version")
	}
	origin.Exec = base.Exec // an editor keeps the mode that it finds
	merged, err := merge.File(origin, saved, base, blobs)
	if !errors.As(err, new(merge.Conflict)) {
		return merged, err
	}
	if sawUpdate(originText, baseText, savedText) {
		return saved, nil
	}
	text, ok := merge.Sequel(originText, baseText, savedText)
	if !ok {
		return saved, err
	}
	saved.Size = int64(len(text))
	saved.Hash, err = blobs.PutBlob(text)
	return saved, err
}

// sawUpdate reports whether a save that is nearer to the old text by its lines was made from the updated one all the
// same: it corrects the update's lines and keeps most of their words, or it is a rewrite that keeps nothing of either.
func sawUpdate(old, updated, saved []byte) bool {
	kept := merge.TypingDistance(old, saved) - merge.TypingDistance(updated, saved)
	if 3*kept >= 2*merge.TypingDistance(old, updated) && kept > 0 {
		return true
	}
	was := merge.NewOutline(old)
	return was.HasBody() && merge.NewOutline(saved).Compare(was).Shared == 0
}
