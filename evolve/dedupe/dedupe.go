// Package dedupe finds the skills of a library that are copies of each other. It changes nothing.
package dedupe

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// Kind says how alike a group's skills are.
type Kind string

// The kinds.
const (
	Exact Kind = "exact" // any one of them can stand for the others
	Near  Kind = "near"  // they are for the same job, but each may have something that the others lack
)

// Group is two or more duplicates, sorted by name.
type Group struct {
	Kind   Kind
	Skills []syncd.Skill
	// Similarity estimates the share of their text that the least alike have in common, from 0 to 1.
	Similarity float64
}

// Find returns the exact groups and then the near ones. A near group has all of an exact group or none of it.
func Find(ctx context.Context, library syncd.Snapshot) ([]Group, error) {
	sets, err := identical(ctx, library)
	if err != nil {
		return nil, err
	}
	profiles, err := readAll(ctx, sets, func(set []syncd.Skill) (*profile, error) { return profileOf(set, library.Blobs) })
	if err != nil {
		return nil, err
	}
	near, err := cluster(ctx, slices.DeleteFunc(profiles, func(p *profile) bool { return p == nil }))
	return append(exactGroups(sets), near...), err
}

// FindExact returns only the exact groups, for a fraction of the work.
func FindExact(ctx context.Context, library syncd.Snapshot) ([]Group, error) {
	sets, err := identical(ctx, library)
	return exactGroups(sets), err
}

func exactGroups(sets [][]syncd.Skill) (groups []Group) {
	for _, set := range sets {
		if len(set) > 1 {
			groups = append(groups, Group{Exact, set, 1})
		}
	}
	return groups
}

func byName(a, b syncd.Skill) int { return cmp.Compare(a.Name, b.Name) }

// mostReaders leaves a large machine's other cores to its agents.
const mostReaders = 4

// readAll returns what read gives for each item, or the zero Out for one that was purged meanwhile.
func readAll[In, Out any](ctx context.Context, items []In, read func(In) (Out, error)) ([]Out, error) {
	results, readers := make([]Out, len(items)), min(runtime.GOMAXPROCS(0), mostReaders)
	tasks, ctx := errgroup.WithContext(ctx)
	for first := range readers {
		tasks.Go(func() error {
			for i := first; i < len(items) && ctx.Err() == nil; i += readers {
				if result, err := read(items[i]); err == nil {
					results[i] = result
				} else if !errors.Is(err, skill.ErrNoBlob) {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return results, tasks.Wait()
}
