// Package layout mirrors a space in the format of the Python SkillClaw:
//
//	manifest.jsonl               the latest version of each skill, a line each
//	evolve_skill_registry.json   each skill's version number and last 20 versions
//	skills/NAME/                 the latest files: SKILL.md, and the rest under files/
//	skills/NAME/versions/vN/     a copy of each version, with its bundle.json
//
// Python clients write all of these without a lock or a condition, in this
// order: latest files, copy, manifest, registry. So any of them may be stale,
// and only the hashes say what belongs together.
package layout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/syncd/mirror"
	"skillclaw/syncd/store"
)

const (
	mirrorName = "skillclaw"

	skillsAtOnce = 16
	filesAtOnce  = 4 // of each skill

	// registryLag is longer than a Python client takes from writing the manifest to writing the registry.
	registryLag = 5 * time.Second
)

// Mirror implements mirror.Mirror.
type Mirror struct {
	bucket
	wrote       time.Time        // zero once no push can be hidden behind our last write
	registryTag string           // as the last pass left it
	refused     map[string]error // by candidate key, so that what can't be imported is fetched once
}

// New returns the layout under a group's prefix, as in "default/".
func New(st store.Store, prefix string) *Mirror {
	return &Mirror{bucket: newBucket(st, prefix)}
}

// Name implements mirror.Mirror.
func (*Mirror) Name() string { return mirrorName }

// Mark implements mirror.Mirror. It is the manifest's tag. Our manifest may
// have replaced one that was pushed an instant before, and that push then shows
// only in the registry, so after a write Mark looks there too.
func (m *Mirror) Mark(ctx context.Context) (string, error) {
	mark, err := m.tag(ctx, manifestKey)
	if err != nil || m.wrote.IsZero() {
		return mark, err
	}
	late := time.Since(m.wrote) > registryLag
	switch tag, err := m.tag(ctx, registryKey); {
	case err != nil:
		return "", err
	case tag != m.registryTag:
		return mark + " " + tag, nil
	case late:
		m.wrote = time.Time{}
	}
	return mark, nil
}

// Sync implements mirror.Mirror.
func (m *Mirror) Sync(ctx context.Context, of mirror.Pass) (mirror.Report, error) {
	var p *pass
	err := m.withIndex(ctx, func(x *index) error {
		p = newPass(of, x, m.refused)
		if err := p.importAll(ctx); err != nil {
			return err
		}
		m.refused = p.refused
		if of.ReadOnly {
			return nil
		}
		return p.writeAll(ctx)
	})
	if err != nil {
		return mirror.Report{}, err
	}
	m.registryTag = p.registryTag
	return p.report(), nil
}

// withIndex calls fn with the index, and again with a fresh one if a Python client wrote meanwhile.
func (m *Mirror) withIndex(ctx context.Context, fn func(*index) error) error {
	const tries = 5
	for range tries {
		x, err := m.readIndex(ctx)
		if err != nil {
			return err
		}
		err = fn(x)
		if x.saved {
			m.wrote = time.Now()
		}
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return fmt.Errorf("%w, %d times in a row", errOvertaken, tries)
}

// each calls fn for every item, at most limit at a time, and stops at the first error.
func each[T any](ctx context.Context, limit int, items []T, fn func(context.Context, T) error) error {
	g, running := errgroup.WithContext(ctx)
	g.SetLimit(limit)
	for _, item := range items {
		g.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			return fn(running, item)
		})
	}
	return g.Wait()
}
