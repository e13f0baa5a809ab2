package syncd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
	"skillclaw/syncd/group"
)

// This file works out what a purge leaves.

// survey finds the last version that is left whole, and those that are left with a purged credential.
func (p *purging) survey(ctx context.Context) error {
	if len(p.numbers) == 0 {
		return nil
	}
	var credentials [][]byte
	for _, number := range p.numbers {
		if _, err := p.read(ctx, number, func(data []byte) {
			for _, found := range secret.Find(data) {
				credentials = append(credentials, data[found.Start:found.End])
			}
		}); err != nil {
			return err
		}
	}
	for number := len(p.history); number > 0 && (p.FellBack == 0 || len(credentials) > 0); number-- {
		if p.takes(number) {
			continue
		}
		leaks := false
		whole, err := p.read(ctx, number, func(data []byte) {
			leaks = leaks || slices.ContainsFunc(credentials, func(c []byte) bool { return bytes.Contains(data, c) })
		})
		if err != nil {
			return err
		}
		if leaks {
			p.Also = slices.Insert(p.Also, 0, number)
		}
		if c := p.history[number-1]; p.FellBack == 0 && whole && c.Files != nil && !c.Aside {
			p.FellBack = number
		}
	}
	return nil
}

// read calls fn with those of a version's files that still exist, and reports whether all do.
func (p *purging) read(ctx context.Context, number int, fn func([]byte)) (whole bool, err error) {
	files := p.history[number-1].Files
	if err := p.link.log.Recall(ctx, p.history, files); err != nil && !errors.Is(err, skill.ErrNoBlob) {
		return false, err
	}
	whole = true
	for _, f := range files {
		data, err := p.link.log.Contents.Blob(f.Hash)
		if err != nil && !errors.Is(err, skill.ErrNoBlob) {
			return false, err
		}
		whole = whole && err == nil
		fn(data)
	}
	return whole, nil
}

// spare takes from hashes the files that a latest version has, and those that came from a version which stays.
func (p *purging) spare(hashes map[skill.Hash]bool, named map[string]bool, mentions []group.Change) error {
	space, introduced, histories := p.link.space, map[skill.Hash]bool{}, map[string][]group.Change{}
	for _, c := range mentions {
		name := space.Follow(c.Skill)
		history, read := histories[name]
		if !read {
			var err error
			if history, err = space.Logged(name); err != nil {
				return err
			}
			histories[name] = history
		}
		head := space.Head(name)
		if !head.Live() && (name == p.name && named[c.ID] || len(history) > 0 && history[len(history)-1].Reason == removedForPurge) {
			head = nil
		}
		for _, f := range c.Files {
			latest := head != nil && head.Files.Get(f.Path).Hash == f.Hash
			if hashes[f.Hash] && (latest || head != nil && !named[c.ID] && !introduced[f.Hash]) {
				where := fmt.Sprintf("version %d of ", slices.IndexFunc(history, func(o group.Change) bool { return o.ID == c.ID })+1)
				if latest {
					where = "the latest "
				}
				p.Spared = append(p.Spared, fmt.Sprintf("%s (in %s%s)", f.Path, where, name))
				delete(hashes, f.Hash)
			}
			introduced[f.Hash] = true
		}
	}
	return nil
}
