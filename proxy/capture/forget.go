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
			s.Forgotten, s.Title, s.Project, s.Skills, s.Doubts = true, "", "", nil, nil
			r.queue.dropTurns(s)
		}
		return family, r.queue.erase()
	})
	if err != nil {
		return 0, err
	}
	err = r.withPass(ctx, func(p *pass) (err error) {
		for _, s := range family {
			v, viewErr := call(ctx, r, func() (view, error) { return s.view(), nil })
			err = cmp.Or(err, viewErr, p.erase(ctx, v))
		}
		return err
	})
	switch {
	case errors.Is(err, errLeft):
		return 0, fmt.Errorf("it is erased on this machine, but %w\nAsk a member of that group to delete the file", err)
	case err != nil:
		r.uploader.wake()
		return 0, fmt.Errorf("it is erased on this machine, but %w\nThat is tried again while SkillClaw runs, and by `skillclaw sessions flush`", err)
	}
	return len(family), nil
}

var errLeft = errors.New("this machine no longer uses that store")

// erase deletes the stores' copies of a session, if it is forgotten.
func (p *pass) erase(ctx context.Context, v view) (err error) {
	if !v.lingers() {
		return nil
	}
	for n, part := range v.Parts {
		var left []location
		for _, l := range part.Copies {
			if eraseErr := p.eraseCopy(ctx, l, fileName(v.ID), part.ID); eraseErr != nil {
				left, err = append(left, l), fmt.Errorf("%s still has the forgotten session %s: %w", l.Label, l.Name, eraseErr)
			}
		}
		err = cmp.Or(err, p.do(ctx, func() error {
			v.live.Parts[n].Copies = left
			p.queue.save(v.live)
			return nil
		}))
	}
	return err
}

func (p *pass) eraseCopy(ctx context.Context, l location, conversation, id string) error {
	for _, place := range []Place{p.settings.Personal, p.settings.Group} {
		if place.ID == l.Place && p.down[place.ID] == nil {
			p.down[place.ID] = place.erase(ctx, l.Name, conversation, id)
		}
		if place.ID == l.Place {
			return p.down[place.ID]
		}
	}
	return errLeft
}
