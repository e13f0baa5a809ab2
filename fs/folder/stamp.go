package folder

import (
	"slices"
	"strings"
	"time"

	"skillclaw/fs/skill"
)

// Stat is what tells, without reading a file, that it has not changed.
type Stat struct {
	Length int64  `json:"length"`
	Mtime  int64  `json:"mtime"`
	Ctime  int64  `json:"ctime,omitempty"`
	Inode  uint64 `json:"inode,omitempty"`
}

// Identity is what a directory keeps when it is renamed. It has the time of
// birth, since a new directory often gets the inode of a deleted one. It is zero where that is unknown.
type Identity struct {
	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"`
}

// Stamp ties a file on disk to its content.
type Stamp struct {
	skill.File
	Stat
	Saved string `json:"saved,omitempty"` // its name on disk, if that is not Path
}

// Stamps are sorted by path.
type Stamps []Stamp

func (s Stamps) get(path string) Stamp {
	if i, ok := slices.BinarySearchFunc(s, path, func(s Stamp, path string) int { return strings.Compare(s.Path, path) }); ok {
		return s[i]
	}
	return Stamp{}
}

// Has reports whether there is a stamp for the path.
func (s Stamps) Has(path string) bool { return s.get(path).Exists() }

func (s Stamps) sort() {
	slices.SortFunc(s, func(a, b Stamp) int { return strings.Compare(a.Path, b.Path) })
}

// Tree is the version that the stamped files make.
func (s Stamps) Tree() skill.Tree {
	tree := make(skill.Tree, len(s))
	for i, stamp := range s {
		tree[i] = stamp.File
	}
	return tree
}

// name is the file's path on disk.
func (s Stamp) name() string {
	if s.Saved != "" {
		return s.Saved
	}
	return s.Path
}

// recent reports whether a file changed too lately to be trusted: its writer
// may go on, and within one tick of the clock its stat would not show that.
func recent(s Stat) bool {
	changed := s.Ctime
	if changed == 0 {
		changed = s.Mtime
	}
	return time.Since(time.Unix(0, changed)).Abs() < Quiet
}
