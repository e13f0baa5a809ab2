// Package mirror defines a copy of a space's latest versions in another
// system's format, which that system's own clients read and write.
//
// The log is the truth. A mirror first imports what the log has never had, and
// then writes whatever differs from the log. An entry that is missing, or is a
// version that the log knows, means nothing and is mended.
package mirror

import (
	"context"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// Mirror is one such copy. One goroutine uses it at a time.
type Mirror interface {
	// Name is the same on every member's machine, and is the Mirror of a group.Source.
	Name() string

	// Mark returns, cheaply, a text that changes when anyone writes to the mirror.
	Mark(ctx context.Context) (string, error)

	// Sync imports and then writes. It may be cut short at any point and run
	// again by another member. With nothing new on either side it writes nothing.
	Sync(ctx context.Context, pass Pass) (Report, error)

	// Erase removes purged content, which no latest version has. Sync follows it.
	Erase(ctx context.Context, log Log, purge group.Purge) error
}

// Pass is one run of Sync.
type Pass struct {
	Log
	Since    uint64 // the last commit that a finished pass had; 0 if there was none
	ReadOnly bool   // this member could not take the lease, so it only imports
}

// Report is the result of a pass.
type Report struct {
	Mark     string // as Mark would give it, had nobody else written since the pass read the mirror
	Problems []Problem
}

// Problem is a skill that could not be imported or written, while the rest were.
type Problem struct {
	Skill   string `json:"skill"`
	Message string `json:"message"`
}

// Log is what a mirror sees of the space: committed changes only. Any goroutine may call it.
type Log interface {
	// Heads returns every skill by name, the removed and renamed ones included.
	Heads(ctx context.Context) (map[string]*group.Head, error)

	// History returns a skill's versions, oldest first, those under its earlier names included.
	History(ctx context.Context, name string) ([]group.Change, error)

	// Blob has the files of every live head. For any other, the error may be skill.ErrNoBlob.
	Blob(skill.Hash) ([]byte, error)

	// Import logs versions in order, and returns when they are committed. Each
	// is cleaned as a folder's files are, takes its execute bits from the logged
	// version nearest to it, and is merged from there. Whatever comes of the
	// merge, History then has its Source; and the head has it too if there was
	// nothing to merge. One that History already has is skipped. refused says,
	// by index, why a version is not a valid skill.
	Import(ctx context.Context, versions []Version) (refused map[int]error, err error)
}

// Unknown is the author of a version for which a mirror names none.
const Unknown = "unknown"

// Version is a skill as someone put it in a mirror. None of it is trusted.
type Version struct {
	Skill    string
	ID       string            // the mirror's name for this content of the skill
	Files    map[string][]byte // by path
	Category string            // optional
	Author   string            // or Unknown
	Time     time.Time
	Reason   string
	Sequel   bool // it is known to derive from the skill of its name, however little they share
	Partial  bool // its writer knows of no file but SKILL.md, so it deletes none

	// Origin, if set, picks out the logged versions that it may have been made from, when there are any.
	// The nearest version alone can't tell an undone edit from a stale copy.
	Origin func(group.Change) bool
}
