package nacos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
)

// Erase implements mirror.Mirror. Nacos deletes only whole skills, so one that
// holds purged content loses all its versions, once the log has what it should.
func (m *Mirror) Erase(ctx context.Context, log mirror.Log, purge group.Purge) error {
	p, err := m.begin(ctx, log, false)
	if err != nil {
		return err
	}
	var errs []error
	for _, name := range purge.Names {
		v := p.newVisit(name)
		if err = v.erase(ctx, purge.Hashes); err == nil {
			err = v.reserve(ctx)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("erase %s from Nacos: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func (v *visit) erase(ctx context.Context, purged []skill.Hash) error {
	if err := v.absorb(ctx, []*visit{v}); err != nil || v.fault != nil {
		return cmp.Or(err, v.fault)
	}
	var tainted []string
	if len(v.remote.Versions) >= maxListed {
		tainted = append(tainted, v.remote.Versions[0].Number) // what is not listed can't be cleared
	}
	var unlogged version
	for i, c := range v.remote.Versions {
		e, err := v.edition(ctx, c)
		if err != nil {
			return err
		}
		b, err := v.bundle(ctx, c.Number)
		if err != nil && !errors.As(err, new(problem)) {
			return err
		}
		// Nor can what was published and is no longer handed out. But to upload a skill again would undo its being offline.
		withheld := bool(v.remote.Offline) && v.head.Live()
		if v.taints(e, b, purged) || e.hidden() && e.Stage == "" && !withheld {
			tainted = append(tainted, c.Number)
		}
		delete(v.bundles, c.Number)
		current := c.Number == v.remote.working() || c.Status != statusOffline && i >= v.remote.index(v.remote.Labels[v.label])
		if current && e.Invalid == "" && !v.logged(e) {
			unlogged = c
		}
	}
	if !slices.ContainsFunc(tainted, func(number string) bool { return !slices.Contains(v.note.Tainted, number) }) {
		return nil
	}
	if unlogged.Number != "" {
		return fmt.Errorf("that would delete version %s (%s), which only Nacos has; publish it, or delete it or take it offline", unlogged.Number, unlogged.Status)
	}
	before := v.note
	v.note = note{Floor: v.remote.highest(v.note.Floor), Base: v.labelled().Content, Public: v.remote.Scope == scopePublic}
	v.notes.skills[v.name] = v.note
	if err := v.notes.save(ctx); err != nil {
		return err
	}
	switch now, err := v.api.detail(ctx, v.name); {
	case err != nil:
		return err
	case !slices.Equal(now.Versions, v.remote.Versions):
		return fmt.Errorf("someone has just written to %s, so it will be tried again", v.name)
	}
	v.remote = detail{}
	err := v.api.deleteSkill(ctx, v.name)
	if !lacksRoute(err) {
		return err
	}
	// It fails this once, and is then a Problem until someone deletes the skill.
	before.Floor, before.Base, before.Seen = v.note.Floor, v.note.Base, ""
	before.Tainted = slices.Compact(slices.SortedFunc(slices.Values(append(tainted, before.Tainted...)), compareNumbers))
	v.notes.skills[v.name] = before
	return errors.Join(err, v.notes.save(ctx))
}

func stillTainted(numbers []string) string {
	return fmt.Sprintf("purged content is still in Nacos (%s), which lacks the route DELETE %s; delete the skill in its console", strings.Join(numbers, ", "), skillsPath)
}

// reserve leaves an empty skill, offline, where one was erased and has no version to
// upload. A member with another log would mend a missing one with what was purged.
func (v *visit) reserve(ctx context.Context) error {
	if v.head.Live() || v.note.Floor == "" || v.remote.Name != "" {
		return nil
	}
	stub := document{[]string{"name: " + v.name, "description: Purged"}, "\n---\nThis skill was purged.\n"}
	archive, err := pack(v.name, stub, nil, nil)
	if err == nil {
		err = v.api.upload(ctx, v.name, nextNumber(v.note.Floor, ""), archive, false)
	}
	if err == nil {
		err = v.api.enable(ctx, v.name, false)
	}
	if err == nil {
		err = v.api.deleteDraft(ctx, v.name)
	}
	if lacksRoute(err) {
		return nil // the draft holds the place instead
	}
	return err
}

// taints reports whether an edition has a purged file, as Nacos holds it or as it was logged.
func (v *visit) taints(e edition, b *bundle, purged []skill.Hash) bool {
	has := func(tree skill.Tree) bool {
		return slices.ContainsFunc(tree, func(f skill.File) bool { return slices.Contains(purged, f.Hash) })
	}
	if b != nil && has(b.tree) {
		return true
	}
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return holds(c, e) && has(c.Files) })
}
