package dedupe

import (
	"context"
	"math"
	"slices"
)

// mostWitnesses is how many of a group's members a newcomer must be like. With the
// same few for everyone, a group can't drift from one skill to an unlike one.
const mostWitnesses = 8

// family is a near group in the making.
type family struct {
	members    []*profile
	similarity float64
}

// cluster puts each skill with the first of its candidates whose family it is like.
func cluster(ctx context.Context, profiles []*profile) (groups []Group, err error) {
	index, families := newIndex(profiles), make([]*family, len(profiles))
	for i, p := range profiles {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, earlier := range index.candidates(p, i) {
			if families[earlier].admit(p) {
				families[i] = families[earlier]
				break
			}
		}
		if families[i] == nil {
			families[i] = &family{[]*profile{p}, 1}
		}
	}
	for i, f := range families {
		if len(f.members) > 1 && f.members[0] == profiles[i] {
			groups = append(groups, f.group())
		}
	}
	return groups, nil
}

func (f *family) admit(p *profile) bool {
	least := f.similarity
	for _, witness := range f.members[:min(len(f.members), mostWitnesses)] {
		if !alike(witness, p) {
			return false
		}
		similarity, _ := witness.bundle.compare(p.bundle)
		least = min(least, similarity)
	}
	f.members, f.similarity = append(f.members, p), least
	return true
}

func (f *family) group() Group {
	// A sample can miss a small difference, and 1 is for exact copies.
	g := Group{Kind: Near, Similarity: min(math.Round(f.similarity*100)/100, 0.99)}
	for _, p := range f.members {
		g.Skills = append(g.Skills, p.copies...)
	}
	slices.SortFunc(g.Skills, byName)
	return g
}
