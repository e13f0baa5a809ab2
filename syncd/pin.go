package syncd

import (
	"context"
	"fmt"
	"time"
)

const (
	reviewEvery = 24 * time.Hour
	reviewAfter = time.Hour // of quiet
)

// Pin has every folder list a skill, or no longer.
func (e *Engine) Pin(ctx context.Context, name string, pinned bool) error {
	return e.act(ctx, name, func() error {
		if _, _, err := e.findLive(name); err != nil && (pinned || !e.choices.Pins[name]) {
			return err
		}
		if !pinned && !e.choices.Pins[name] {
			return fmt.Errorf("%s is not pinned; `skillclaw skills list` shows those that are", name)
		}
		if pinned && e.visible(name) == nil {
			return fmt.Errorf("%s is held; look at `skillclaw skills show %[1]s`, and run `skillclaw skills accept %[1]s`", name)
		}
		if delete(e.choices.Pins, name); pinned {
			e.choices.Pins[name] = true
		}
		e.choices.dirty = true
		for _, f := range e.folders {
			en := f.entries.Get(name)
			switch {
			case pinned:
				f.stale[name] = true
			case en.shown() && en.Placed && e.library.head(name).Live():
				b := e.newBatch(f)
				if !b.runsHere(name) || f.view.MaxListed > 0 && !b.roomBeside(func(other string) bool { return other != name }).take(name) {
					f.leaving[name], f.changed[en.Dir] = true, true
				}
			}
		}
		return nil
	})
}

// Review chooses the working sets anew, if that was last done a day ago and no agent has been seen at work for a while.
func (e *Engine) Review(ctx context.Context) error {
	return e.do(ctx, func() error {
		now := e.opts.Now()
		if now.Sub(e.reviewedAt) > reviewEvery && now.Sub(e.busyAt) > reviewAfter {
			e.reviewedAt = now
			for _, f := range e.folders {
				f.unreviewed = true
			}
		}
		return nil
	})
}

// Listed returns the directories of the skills that a folder lists, or last did, by name.
func (e *Engine) Listed(ctx context.Context, folder string) (map[string]string, error) {
	return call(ctx, e, func() (map[string]string, error) {
		if e.records.Get(folder) == nil {
			return nil, nil
		}
		entries, err := e.entriesOf(folder)
		if err != nil {
			return nil, err
		}
		listed := map[string]string{}
		for name, en := range entries.All() {
			if en.shown() {
				listed[name] = en.Dir
			}
		}
		return listed, nil
	})
}
