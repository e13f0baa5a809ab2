package merge

import (
	"errors"
	"fmt"

	"skillclaw/fs/skill"
)

// Blobs holds the files that a merge reads and makes.
type Blobs interface {
	skill.Blobs
	PutBlob([]byte) (skill.Hash, error)
}

// Conflict is the error for two changes that can't both be kept. Its text says why.
type Conflict string

func (c Conflict) Error() string { return string(c) }

// Trees merges two changes to base. The error is a Conflict unless a blob can't be had.
func Trees(base, mine, theirs skill.Tree, blobs Blobs) (skill.Tree, error) {
	switch {
	case mine.Equal(base) || mine.Equal(theirs):
		return theirs, nil
	case theirs.Equal(base):
		return mine, nil
	case base == nil:
		return nil, Conflict("two different skills have this name")
	}
	var merged skill.Tree
	for _, path := range skill.Paths(mine, theirs) {
		f, err := File(base.Get(path), mine.Get(path), theirs.Get(path), blobs)
		if err != nil {
			return nil, err
		}
		if f.Exists() {
			merged = append(merged, f)
		}
	}
	return merged, Check(merged, blobs)
}

// Check returns a Conflict if two sound changes have added up to an unsound skill.
func Check(merged skill.Tree, blobs skill.Blobs) error {
	invalid := merged.Check()
	if invalid == nil {
		_, err := skill.ReadHeader(merged, blobs)
		if !errors.As(err, new(*skill.FileError)) {
			return err
		}
		invalid = err
	}
	return Conflict(fmt.Sprintf("the two changes together break the skill (%v)", invalid))
}

// File merges two changes to one path.
func File(base, mine, theirs skill.File, blobs Blobs) (skill.File, error) {
	switch {
	case mine == base || mine == theirs:
		return theirs, nil
	case theirs == base:
		return mine, nil
	case !mine.Exists() || !theirs.Exists():
		return skill.File{}, Conflict(base.Path + " was changed on one side and deleted on the other")
	}
	var merged skill.File
	var err error
	switch {
	case mine.Hash == base.Hash || mine.Hash == theirs.Hash:
		merged = theirs
	case theirs.Hash == base.Hash:
		merged = mine
	case !base.Exists():
		err = Conflict(mine.Path + " was added on both sides")
	case max(base.Size, mine.Size, theirs.Size) > MaxText:
		err = Conflict("both sides changed " + mine.Path + ", which is too large to merge")
	default:
		merged, err = content(base, mine, theirs, blobs)
	}
	merged.Exec = theirs.Exec
	if mine.Exec != base.Exec {
		merged.Exec = mine.Exec
	}
	return merged, err
}

func content(base, mine, theirs skill.File, blobs Blobs) (skill.File, error) {
	var texts [3][]byte
	for i, f := range []skill.File{base, mine, theirs} {
		var err error
		if texts[i], err = blobs.Blob(f.Hash); errors.Is(err, skill.ErrNoBlob) {
			return skill.File{}, Conflict("both sides changed " + base.Path + ", and the version that they started from is gone")
		} else if err != nil {
			return skill.File{}, err
		}
	}
	text, ok := Text(texts[0], texts[1], texts[2])
	if !ok {
		return skill.File{}, Conflict("both sides changed the same part of " + base.Path)
	}
	hash, err := blobs.PutBlob(text)
	return skill.File{Path: base.Path, Hash: hash, Size: int64(len(text))}, err
}
