// Package group keeps a space: an append-only log of commits in a store, this
// machine's copy of it, and the outbox of changes that the log lacks.
// docs/format.md describes what is stored.
package group

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillclaw/fs/skill"
)

const (
	format = 1

	maxInline     = 256 << 10 // larger files are objects of their own
	maxCommitSize = 128 << 20 // the largest skill, all inline, and its header
)

// ErrNewerFormat stops a client that would misread the log.
var ErrNewerFormat = errors.New("the log was written by a newer SkillClaw; upgrade this one")

// Change is one new version of one skill.
type Change struct {
	ID      string     `json:"id"` // random; a change is applied once however often it is sent
	Skill   string     `json:"skill"`
	From    string     `json:"from,omitempty"` // the old name, if this is a rename
	Base    skill.Hash `json:"base,omitzero"`  // the tree that it replaces
	Files   skill.Tree `json:"files,omitempty"`
	Removed bool       `json:"removed,omitempty"`
	Place   string     `json:"place,omitempty"`   // a new category path, as in mlops/training/lora
	Private *bool      `json:"private,omitempty"` // a new setting
	Author  string     `json:"author"`
	Time    time.Time  `json:"time"`
	Reason  string     `json:"reason"`

	Aside    bool         `json:"aside,omitempty"`    // it joins the history, and the latest version stays
	Source   Source       `json:"source,omitzero"`    // set if Files is what someone put in a mirror
	Rollback bool         `json:"rollback,omitempty"` // Files is an earlier version
	Covers   []string     `json:"covers,omitempty"`   // the IDs of lost changes whose effect it includes
	Erases   []skill.Hash `json:"erases,omitempty"`   // a purge, which is no version and has no files
}

// Source is a version's name in the mirror that it was imported from.
type Source struct {
	Mirror string `json:"mirror"`
	ID     string `json:"id"`
}

// subject is the name of the skill before the change.
func (c Change) subject() string {
	if c.From != "" {
		return c.From
	}
	return c.Skill
}

func (c Change) check() error {
	if c.ID == "" || c.From == c.Skill || c.Removed && len(c.Files) > 0 {
		return errors.New("the change is malformed")
	}
	if err := errors.Join(skill.CheckName(c.Skill), skill.CheckName(c.subject())); err != nil {
		return err
	}
	if c.Place != "" {
		if err := skill.CheckPlace(c.Place); err != nil {
			return fmt.Errorf("category %q: %w", c.Place, err)
		}
	}
	if c.Removed {
		return nil
	}
	return c.Files.Check()
}

// Position is a place in a log. The zero Position is its start.
type Position struct {
	Seq  uint64     `json:"seq"`
	Hash skill.Hash `json:"hash"`
}

// header is a commit's first line.
type header struct {
	Format  int        `json:"format"`
	Seq     uint64     `json:"seq"`
	Prev    skill.Hash `json:"prev,omitzero"`
	Changes []Change   `json:"changes"`
}

// commit is one object of the log.
type commit struct {
	Position
	prev    skill.Hash
	changes []Change
	inline  map[skill.Hash][]byte
	fault   error // why the whole commit is a no-op
	own     bool  // written by this process, so already checked
}

func encode(after Position, changes []Change, inline map[skill.Hash][]byte) ([]byte, error) {
	object, err := json.Marshal(header{format, after.Seq + 1, after.Hash, changes})
	if err != nil {
		return nil, err
	}
	size := 1
	for _, data := range inline {
		size += len(data) + 80
	}
	object = append(slices.Grow(object, size), '\n')
	for _, hash := range slices.SortedFunc(maps.Keys(inline), func(a, b skill.Hash) int { return bytes.Compare(a[:], b[:]) }) {
		object = fmt.Appendf(object, "%s %d\n", hash, len(inline[hash]))
		object = append(append(object, inline[hash]...), '\n')
	}
	return object, nil
}

// chainHash covers the header alone, so that inline bytes can be erased without breaking the chain.
func chainHash(object []byte) skill.Hash {
	line, _, _ := bytes.Cut(object, []byte("\n"))
	return skill.Sum(line)
}

// decode reads the object stored under seq. A malformed one gives a commit with a fault.
func decode(seq uint64, object []byte) (commit, error) {
	c := commit{Position: Position{seq, chainHash(object)}, inline: map[skill.Hash][]byte{}}
	line, body, _ := bytes.Cut(object, []byte("\n"))
	var h header
	err := json.Unmarshal(line, &h)
	switch {
	case h.Format > format:
		return c, ErrNewerFormat
	case err != nil:
		c.fault = fmt.Errorf("malformed: %w", err)
	case h.Format != format || h.Seq != seq:
		c.fault = errors.New("malformed: wrong format or number")
	default:
		c.prev, c.changes = h.Prev, h.Changes
	}
	// Content is filed under the hash that it has, not the one that it claims,
	// so a damaged file is missing from its own skill and harms no other.
	for c.fault == nil && len(body) > 0 {
		line, body, _ = bytes.Cut(body, []byte("\n"))
		_, length, _ := strings.Cut(string(line), " ")
		size, err := strconv.Atoi(length)
		if err != nil || size < 0 || size >= len(body) {
			break
		}
		c.inline[skill.Sum(body[:size])], body = body[:size], body[size+1:]
	}
	return c, nil
}
