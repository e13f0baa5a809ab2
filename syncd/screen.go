package syncd

import (
	"bytes"
	"errors"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
	"skillclaw/syncd/group"
)

// content returns a file's bytes, or none if they were purged or never fetched.
func (e *Engine) content(hash skill.Hash) ([]byte, error) {
	data, err := e.cache.Blob(hash)
	if errors.Is(err, skill.ErrNoBlob) {
		return nil, nil
	}
	return data, err
}

// screenSave holds a save that adds a credential to a skill of the group, or something from a personal skill.
func (e *Engine) screenSave(base, next skill.Tree) (*group.Hold, error) {
	hold, err := e.screen(base, next)
	if hold != nil || err != nil || base == nil { // a new skill that has something personal is personal
		return hold, err
	}
	file, err := e.personalFile(base, next)
	if file == "" {
		return nil, err
	}
	return &group.Hold{File: file, Reason: "it has text from a personal skill"}, nil
}

// personalScreen is nil while the personal space stays on this machine.
func (e *Engine) personalScreen() group.Screen {
	if !e.opts.Personal.Shared {
		return nil
	}
	return e.screen
}

// screen holds a version that adds a credential to its base.
func (e *Engine) screen(base, next skill.Tree) (*group.Hold, error) {
	for _, f := range next {
		old := base.Get(f.Path)
		if old.Hash == f.Hash {
			continue
		}
		data, err := e.content(f.Hash)
		if err != nil {
			return nil, err
		}
		findings := secret.Find(data)
		var known []byte
		if len(findings) > 0 && old.Exists() {
			if known, err = e.content(old.Hash); err != nil {
				return nil, err
			}
		}
		for _, found := range findings {
			if !bytes.Contains(known, data[found.Start:found.End]) {
				return &group.Hold{File: f.Path, Line: found.Line, Reason: "it seems to hold a credential (" + found.Kind + ")"}, nil
			}
		}
	}
	return nil, nil
}
