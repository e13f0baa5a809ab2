package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// Forget erases a session and its subagents, here and in the stores, and never records them again. It returns their number.
func (r *Recorder) Forget(ctx context.Context, id string) (n int, err error) {
	family, err := call(ctx, r, func() ([]*record, error) {
		s, err := r.named(id)
		if err != nil {
			return nil, err
		}
		family := []*record{s}
		for i := 0; i < len(family); i++ {
			for _, other := range r.queue.records {
				if r.index.byID[other.Parent] == family[i] && !slices.Contains(family, other) {
					family = append(family, other)
				}
			}
		}
		for _, s := range family {
			s.Forgotten, s.Title, s.Project, s.Skills = true, "", "", nil
			r.queue.dropTurns(s)
		}
		return family, r.queue.erase()
	})
	if err != nil {
		return 0, err
	}
	err = r.withPass(ctx, func(p *pass) error { return p.eraseAll(ctx, family) })
	if err != nil {
		r.uploader.wake()
		return 0, fmt.Errorf("it is erased on this machine, but %w\nThat is tried again while SkillClaw runs, and by `skillclaw sessions flush`", err)
	}
	return len(family), nil
}

// eraseAll deletes the stores' copies of those sessions that are forgotten.
func (p *pass) eraseAll(ctx context.Context, sessions []*record) error {
	views, err := p.views(ctx, sessions)
	for i, v := range views {
		if v.lingers() {
			err = cmp.Or(err, p.erase(ctx, sessions[i], &v))
		}
	}
	return err
}

func (p *pass) erase(ctx context.Context, s, v *record) (err error) {
	for n, part := range v.Parts {
		var left []location
		for _, l := range part.Copies {
			if eraseErr := p.eraseCopy(ctx, l, part.ID); eraseErr != nil {
				left, err = append(left, l), fmt.Errorf("%s still has the forgotten session %s: %w", l.Label, l.Name, eraseErr)
			}
		}
		err = cmp.Or(err, p.do(ctx, func() error {
			s.Parts[n].Copies = left
			p.queue.save(s)
			return nil
		}))
	}
	return err
}

func (p *pass) eraseCopy(ctx context.Context, l location, id string) error {
	for _, place := range []Place{p.settings.Personal, p.settings.Group} {
		if place.ID == l.Place && p.down[place.ID] == nil {
			p.down[place.ID] = place.erase(ctx, l.Name, id)
		}
		if place.ID == l.Place {
			return p.down[place.ID]
		}
	}
	return errors.New("this machine no longer uses that store")
}
