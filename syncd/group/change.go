package group

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"skillclaw/fs/skill"
)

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

	Into     string       `json:"into,omitempty"`     // of a removal: the skill that takes its place
	Saved    bool         `json:"saved,omitempty"`    // someone made it just then, in a folder; it was not found, pushed or imported
	Aside    bool         `json:"aside,omitempty"`    // it joins the history, and the latest version stays
	Source   Source       `json:"source,omitzero"`    // set if Files is what someone put in a mirror
	Rollback bool         `json:"rollback,omitempty"` // Files is an earlier version
	Covers   []string     `json:"covers,omitempty"`   // the IDs of lost changes whose effect it includes
	Erases   []skill.Hash `json:"erases,omitempty"`   // a purge, which is no version and has no files
	Evolved  *Evolved     `json:"evolved,omitempty"`  // set if no person wrote it
	Seq      uint64       `json:"seq,omitempty"`      // of its commit, once it has one
}

// Evolved is where a version came from that no person wrote.
type Evolved struct {
	Engine   string   `json:"engine"`
	Sessions []string `json:"sessions,omitempty"` // those that led to it
	Merged   []string `json:"merged,omitempty"`   // the skills that it takes in
	Undoes   string   `json:"undoes,omitempty"`   // the ID of the change that it takes back
}

// Source is a version's name in the mirror that it was imported from.
type Source struct {
	Mirror string `json:"mirror"`
	ID     string `json:"id"`
}

// Merges reports whether c is what came of merging an imported version that was set aside.
func (c Change) Merges(imported Change) bool { return c.ID == imported.ID+mergedSuffix }

// subject is the name of the skill before the change.
func (c Change) subject() string {
	if c.From != "" {
		return c.From
	}
	return c.Skill
}

func (c Change) check() error {
	if c.ID == "" || c.From == c.Skill || (c.Removed || c.Erases != nil) && len(c.Files) > 0 || c.Erases != nil && (!c.Aside || c.From != "") {
		return errors.New("the change is malformed")
	}
	_, badTime := c.Time.MarshalText() // more times can be read than written
	if err := errors.Join(skill.CheckName(c.Skill), skill.CheckName(c.subject()), badTime); err != nil {
		return err
	}
	if c.Place != "" {
		if err := skill.CheckPlace(c.Place); err != nil {
			return fmt.Errorf("category %q: %w", c.Place, err)
		}
	}
	if c.Removed || c.Erases != nil {
		return nil
	}
	return c.Files.Check()
}

// HasAny reports whether one of the tree's files has one of the hashes.
func HasAny(t skill.Tree, hashes map[skill.Hash]bool) bool {
	return slices.ContainsFunc(t, func(f skill.File) bool { return hashes[f.Hash] })
}

// checkContents returns why the files that next has changed since old can't
// be those of a skill. Its error is for a failure to tell.
func checkContents(old, next skill.Tree, blobs skill.Blobs) (refusal, err error) {
	for _, f := range next {
		if old.Get(f.Path) == f {
			continue
		}
		data, err := blobs.Blob(f.Hash)
		switch {
		case errors.Is(err, skill.ErrNoBlob) || err == nil && int64(len(data)) != f.Size:
			return fmt.Errorf("%s is missing or fails its hash", f.Path), nil
		case err != nil:
			return nil, err
		case f.Path == skill.Entrypoint:
			if clean, err := skill.Normalize(data); err != nil || !slices.Equal(clean, data) {
				return errors.New("its SKILL.md is not UTF-8 with LF and no BOM"), nil
			}
			if _, err := skill.ParseHeader(data); err != nil {
				return &skill.FileError{Path: f.Path, Err: err}, nil
			}
		}
	}
	return nil, nil
}
