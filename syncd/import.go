package syncd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/merge"
	"skillclaw/syncd/mirror"
)

// maxOrigins is how many of a skill's last versions an imported one is compared with.
const maxOrigins = 20

// incoming is a mirror's version, with its files in the cache.
type incoming struct {
	mirror.Version
	tree   skill.Tree
	source group.Source
}

// Import implements upkeep.Space.
func (k kept) Import(ctx context.Context, from string, since uint64, versions []mirror.Version) (map[int]error, error) {
	e, l := k.engine, k.link
	refused, contents := map[int]error{}, map[skill.Hash][]byte{}
	var accepted []incoming
	for i, v := range versions {
		if tree, err := clean(v, contents); err != nil {
			refused[i] = err
		} else {
			accepted = append(accepted, incoming{v, tree, group.Source{Mirror: from, ID: v.ID}})
		}
	}
	if err := l.log.Contents.Put(contents); err != nil {
		return nil, err
	}
	if err := k.recallOrigins(ctx, accepted, since); err != nil {
		return nil, err
	}
	err := k.With(ctx, func(space *group.Space) error {
		var errs []error
		var names []string
		for _, in := range accepted {
			errs, names = append(errs, e.importVersion(space, in, since)), append(names, in.Skill)
		}
		outcome, err := space.Rebase()
		if outcome.Changed = append(outcome.Changed, names...); err == nil {
			err = e.absorb(l, outcome)
		}
		if err != nil {
			e.fatal = fmt.Errorf("import from the %s mirror: %w", from, err)
		}
		return errors.Join(append(errs, err)...)
	})
	if err != nil {
		return nil, err
	}
	return refused, k.CatchUp(ctx)
}

// clean returns the version that a folder with v's files would hold, and adds its files to contents.
func clean(v mirror.Version, contents map[skill.Hash][]byte) (skill.Tree, error) {
	if err := skill.CheckName(v.Skill); err != nil {
		return nil, err
	}
	files := folder.Synced(v.Files)
	if doc, ok := files[skill.Entrypoint]; ok && len(doc) <= skill.MaxDocumentSize {
		doc, err := skill.Normalize(doc)
		if err == nil {
			_, err = skill.ParseHeader(doc)
		}
		if err != nil {
			return nil, &skill.FileError{Path: skill.Entrypoint, Err: err}
		}
		files[skill.Entrypoint] = doc
	}
	var list []skill.File
	for path, data := range files {
		list = append(list, skill.File{Path: path, Hash: skill.Sum(data), Size: int64(len(data))})
	}
	tree := skill.NewTree(list)
	if err := tree.Check(); err != nil {
		return nil, err
	}
	for _, f := range tree {
		contents[f.Hash] = files[f.Path]
	}
	return tree, nil
}

// origins returns the versions that a mirror's clients may have had: what it showed them, and their own.
func origins(history []group.Change, from string, since uint64) (trees []skill.Tree) {
	for _, c := range history {
		if c.Files != nil && (c.Source.Mirror == from || !c.Aside && c.Seq > 0 && c.Seq <= since) {
			trees = append(trees, c.Files)
		}
	}
	return trees[max(0, len(trees)-maxOrigins):]
}

func (k kept) recallOrigins(ctx context.Context, versions []incoming, since uint64) error {
	histories := map[string][]group.Change{}
	err := k.With(ctx, func(space *group.Space) (err error) {
		for _, v := range versions {
			if histories[v.Skill], err = space.Logged(v.Skill); err != nil {
				break
			}
		}
		return err
	})
	for _, v := range versions {
		for _, tree := range origins(histories[v.Skill], v.source.Mirror, since) {
			if err == nil || errors.Is(err, skill.ErrNoBlob) {
				err = k.link.log.Recall(ctx, histories[v.Skill], tree)
			}
		}
		delete(histories, v.Skill)
	}
	if errors.Is(err, skill.ErrNoBlob) {
		return nil
	}
	return err
}

func (e *Engine) importVersion(space *group.Space, in incoming, since uint64) error {
	history, err := space.History(in.Skill)
	if err != nil || slices.ContainsFunc(history, func(c group.Change) bool { return c.Source == in.source }) {
		return err
	}
	if len(history) == 0 && space.Len() >= skill.MaxSkills {
		return skill.ErrTooManySkills
	}
	base, err := merge.Nearest(origins(history, in.source.Mirror, since), in.tree, e.cache)
	if err != nil {
		return err
	}
	if base != nil && !in.Sequel && !slices.ContainsFunc(history, func(c group.Change) bool { return c.Author == in.Author }) {
		if other, err := e.unrelated(base, in.tree); err != nil {
			return err
		} else if other {
			base = nil
		}
	}
	c := e.change(in.Skill, fmt.Sprintf("%.200s", in.Reason))
	c.ID = fmt.Sprintf("%.32s", skill.Sum(fmt.Appendf(nil, "%q %q %q", in.source.Mirror, in.Skill, in.ID))) // the same for every importer
	c.Source, c.Author, c.Files = in.source, fmt.Sprintf("%.100s", in.Author), in.tree
	if in.Time.Unix() > 0 && in.Time.Before(c.Time) {
		c.Time = in.Time.UTC()
	}
	// No mirror keeps execute bits.
	for _, known := range []skill.Tree{base, filesOf(space.Head(in.Skill))} {
		if known != nil {
			c.Files = withExec(c.Files, known, func(skill.File, skill.File) bool { return true })
			break
		}
	}
	if place := in.Category + "/" + in.Skill; len(history) == 0 && skill.CheckPlace(place) == nil {
		c.Place = place
	}
	e.opts.Log.Info("imported", "skill", in.Skill, "from", in.source.Mirror, "author", c.Author)
	space.Import(c, base)
	return nil
}

// withExec returns tree with the execute bits of those of other's files that match its own.
func withExec(tree, other skill.Tree, match func(own, theirs skill.File) bool) skill.Tree {
	tree = slices.Clone(tree)
	for i, f := range tree {
		theirs := other.Get(f.Path)
		tree[i].Exec = f.Exec || theirs.Exec && match(f, theirs)
	}
	return tree
}

// unrelated reports whether two versions seem to be of different skills.
func (e *Engine) unrelated(a, b skill.Tree) (bool, error) {
	like, err := e.compare(a, b)
	if err != nil || like.OfShorter >= unrelated {
		return false, err
	}
	first, firstErr := skill.ReadHeader(a, e.cache)
	second, secondErr := skill.ReadHeader(b, e.cache)
	return first.Description != second.Description, errors.Join(firstErr, secondErr)
}
