package inject

import (
	"context"
	"slices"
	"time"

	"skillclaw/proxy/session"
)

const (
	// patience is how long a session's first request waits for the library.
	patience = time.Second
	// mostPromoted is how many matches go to the head of a catalog, where the budget can't cut them.
	mostPromoted = 20
)

// choose decides for a new session. After a failure it decides on nothing, since a later try would change the prefix.
func (in *Injector) choose(ctx context.Context, c conversation) *pin {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var skills []Skill
	var err error
	if in.opts.Mode == Catalog || in.opts.Mode == Auto && offersTool(c.body, session.ReadsFiles) {
		skills, err = in.catalog(ctx, c.task())
	}
	p := &pin{Made: time.Now(), Full: len(skills) == 0}
	if p.Full && err == nil {
		skills, err = in.matches(ctx, c.task())
	}
	if err == nil {
		err = p.fill(ctx, skills, in.opts.Library, in.opts.Budget)
	}
	if err != nil {
		in.opts.Log.Warn("a session goes without skills", "error", err)
		return &pin{Made: p.Made}
	}
	return p
}

// catalog returns the skills that have a path, with the task's best matches first.
func (in *Injector) catalog(ctx context.Context, task string) ([]Skill, error) {
	listed, err := in.opts.Library.Listed(ctx)
	if len(listed) == 0 {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	found, _ := in.opts.Library.Search(ctx, task, mostPromoted) // the catalog is of use in any order
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(found, listed), func(s Skill) bool {
		unwanted := s.Path == "" || seen[s.Name]
		seen[s.Name] = true
		return unwanted
	}), nil
}

// matches returns the good matches. Whoever has asked for skills in full gets the best one, good or not.
func (in *Injector) matches(ctx context.Context, task string) (good []Skill, err error) {
	if in.opts.TopK <= 0 {
		return nil, nil
	}
	found, err := in.opts.Library.Search(ctx, task, in.opts.TopK)
	for i, s := range found {
		if s.Strong || i == 0 && in.opts.Mode == TopK {
			good = append(good, s)
		}
	}
	return good, err
}
