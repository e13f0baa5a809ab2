package group

import "skillclaw/fs/skill"

// Purge is content that the log says must be erased everywhere.
type Purge struct {
	Seq    uint64       `json:"seq"`
	Names  []string     `json:"names"` // the skill's, and its earlier ones
	Hashes []skill.Hash `json:"hashes"`
}
