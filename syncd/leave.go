package syncd

import (
	"context"
	"slices"

	"skillclaw/syncd/group"
)

// Departure is what leaving a group has left undone.
type Departure struct {
	Dropped int    // skills that are not kept
	Unsent  int    // changes that the group never got
	Trouble string // with the store
}

// Depart sends what it can and takes this device off the list of members. With
// onlyMine it also takes from the folders the skills that this user never changed.
// The next engine, opened without the group, makes the rest personal.
func (e *Engine) Depart(ctx context.Context, onlyMine bool) (Departure, error) {
	if e.opts.Group == nil {
		return Departure{}, ErrNotSharing
	}
	trouble := e.Exchange(ctx)
	if trouble == nil {
		trouble = e.farthest().keeper.Depart(ctx)
	}
	return command(ctx, e, nil, func() (d Departure, err error) {
		if d.Unsent = len(e.library.group.Outbox()); trouble != nil {
			d.Trouble = trouble.Error()
		}
		last := e.settings.Get(settingsKey)
		if last.Dropped = nil; onlyMine {
			last.Dropped, err = e.othersSkills()
		}
		e.settings.Put(settingsKey, last)
		e.library.dropped, d.Dropped = last.Dropped, len(last.Dropped)
		if err != nil {
			return d, err
		}
		return d, e.moved(last.Dropped...)
	})
}

// othersSkills returns, sorted, the group's skills that this user had no part in.
func (e *Engine) othersSkills() (names []string, err error) {
	conflicted := e.unshared()
	for _, name := range e.library.names() {
		if head, space := e.library.get(name); !head.Live() || space != e.library.group || e.library.personal.Head(name).Live() || conflicted[name] {
			continue
		}
		history, err := e.library.group.History(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(history, func(c group.Change) bool { return c.Author == e.opts.Author }) {
			names = append(names, name)
		}
	}
	return names, nil
}

// leave makes the skills of a group that is no longer ours personal. Folders
// keep them, and none reaches another group unless it is pushed.
func (e *Engine) leave(personal *group.Space, last *settings) error {
	old, err := openLibrary(e.cache, personal, last.Group)
	if err != nil {
		return err
	}
	old.dropped = last.Dropped
	unsent := map[string][]*group.Pending{}
	for _, p := range old.group.Outbox() {
		name := old.group.Follow(p.Skill)
		unsent[name] = append(unsent[name], p)
	}
	for _, name := range old.names() {
		head, space := old.get(name)
		if space != old.group || !head.Live() && !personal.Head(name).Live() {
			continue
		}
		if err := e.keepUnsent(personal, old.group, name, unsent[name]); err != nil {
			return err
		}
		c := e.change(name, "kept on leaving the group")
		if c.Removed = head.Removed; !c.Removed {
			c.Files, c.Place = head.Files, head.Place
		}
		if err := personal.Queue(c, "", e.personalScreen()); err != nil {
			return err
		}
	}
	for _, key := range e.conflicts.Keys() {
		if e.conflicts.Get(key).Imported { // the other side is the group's business
			e.conflicts.Delete(key)
		}
	}
	old.group.Abandon() // it is personal now, and joining again must not send it
	return nil
}

// keepUnsent puts in the personal history the versions before a skill's latest that its group never got.
func (e *Engine) keepUnsent(personal, left *group.Space, name string, unsent []*group.Pending) error {
	for _, p := range unsent {
		if p.Files == nil || p.ID == left.Head(name).ID || left.Rejoining() {
			continue
		}
		c := e.change(name, p.Reason)
		c.Files, c.Time = p.Files, p.Time
		if err := personal.Queue(c, "", e.personalScreen()); err != nil {
			return err
		}
	}
	return nil
}
