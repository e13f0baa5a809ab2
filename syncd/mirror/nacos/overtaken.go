package nacos

import (
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/merge"
)

// overtaken reports whether another member's edition stands in the head's way: the head
// is an older import, or the edition came after it and could not be merged into it.
func (v *visit) overtaken(e edition) bool {
	if from, ok := originOf(v.head.Source); ok && !from.mended {
		return true
	}
	head := slices.IndexFunc(v.history, func(c group.Change) bool { return c.ID == v.head.ID })
	rival := slices.IndexFunc(v.history, func(c group.Change) bool { return holds(c, e) })
	if rival <= head {
		return false
	}
	// The log also sets aside a version that has nothing which the head lacks.
	blobs := scratch{v.log, map[skill.Hash][]byte{}}
	for _, base := range slices.Backward(v.history[:rival]) {
		if merged, err := merge.Trees(base.Files, v.head.Files, v.history[rival].Files, blobs); err == nil && merged.Equal(v.head.Files) {
			return false
		}
	}
	return true
}

// scratch keeps what a trial merge makes out of the log.
type scratch struct {
	log  skill.Blobs
	made map[skill.Hash][]byte
}

func (s scratch) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := s.made[hash]; ok {
		return data, nil
	}
	return s.log.Blob(hash)
}

func (s scratch) PutBlob(data []byte) (skill.Hash, error) {
	hash := skill.Sum(data)
	s.made[hash] = data
	return hash, nil
}
