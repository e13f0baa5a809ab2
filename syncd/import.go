package syncd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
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
		tree, refusal := clean(&v)
		if refusal == nil {
			var err error
			if refusal, err = k.repeatsLeak(ctx, v, tree); err != nil {
				return nil, err
			}
		}
		if refusal != nil {
			refused[i] = refusal
			continue
		}
		accepted = append(accepted, incoming{v, tree, group.Source{Mirror: from, ID: v.ID}})
		for _, f := range tree {
			contents[f.Hash] = v.Files[f.Path]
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

// clean makes v the version that a folder with its files would hold.
func clean(v *mirror.Version) (skill.Tree, error) {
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
	v.Files = files
	return tree, tree.Check()
}

// repeatsLeak refuses a version of a purged skill that seems to come from a client which still has the leak.
func (k kept) repeatsLeak(ctx context.Context, v mirror.Version, tree skill.Tree) (refusal, err error) {
	err = k.With(ctx, func(space *group.Space) error {
		if !slices.ContainsFunc(space.Purges(), func(p group.Purge) bool { return slices.Contains(p.Names, v.Skill) }) {
			return nil
		}
		var latest skill.Tree
		if head := space.Head(space.Follow(v.Skill)); head.Live() {
			latest = head.Files
		}
		for _, f := range tree {
			if latest.Get(f.Path).Hash != f.Hash && (space.Purged(skill.Tree{f}) || len(secret.Find(v.Files[f.Path])) > 0) {
				refusal = fmt.Errorf("%s seems to bring back what was purged; %s should pull, and push again", f.Path, v.Author)
			}
		}
		return nil
	})
	return refusal, err
}

// origins returns the versions that its author may have had. Unless the mirror knows
// better, those are what it showed its clients, and their own.
func (in incoming) origins(history []group.Change, since uint64) []group.Change {
	if in.Origin != nil {
		if found := bases(history, in.Origin); len(found) > 0 {
			return found
		}
	}
	return bases(history, func(c group.Change) bool { return c.Source.Mirror == in.source.Mirror || c.Seq > 0 && c.Seq <= since })
}

// base returns the version that it was most likely made from, or nil.
func (in incoming) base(history []group.Change, since uint64, blobs skill.Blobs) (skill.Tree, error) {
	origins := in.origins(history, since)
	trees := make([]skill.Tree, len(origins))
	for i, c := range origins {
		trees[i] = c.Files
	}
	return merge.Nearest(trees, in.tree, blobs, func(i int) bool {
		c := origins[i]
		return in.Sequel || c.Source.Mirror == in.source.Mirror && (c.Author == in.Author || c.Author == mirror.Unknown)
	})
}

func bases(history []group.Change, had func(group.Change) bool) (found []group.Change) {
	for i, c := range history {
		// A version in conflict is no base, or what is made from it would seem to merge.
		agreed := !c.Aside || i+1 < len(history) && history[i+1].Merges(c)
		if c.Files != nil && agreed && had(c) {
			found = append(found, c)
		}
	}
	return found[max(0, len(found)-maxOrigins):]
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
		for _, origin := range v.origins(histories[v.Skill], since) {
			if err == nil || errors.Is(err, skill.ErrNoBlob) {
				err = k.link.log.Recall(ctx, histories[v.Skill], origin.Files)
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
	base, err := in.base(history, since, e.cache)
	if err != nil {
		return err
	}
	if base != nil && !in.Sequel && !slices.ContainsFunc(history, func(c group.Change) bool { return c.Author == in.Author && !c.Aside }) {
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
	if in.Partial && base != nil {
		base = skill.Tree{base.Get(skill.Entrypoint)}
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
