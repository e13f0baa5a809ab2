package syncd

import (
	"context"
	"fmt"
	"slices"
	"time"

	"skillclaw/syncd/group"
	"skillclaw/syncd/store"
)

const (
	activePoll   = time.Second
	idlePoll     = 30 * time.Second
	activeFor    = 5 * time.Minute
	verifyEvery  = 5 * time.Minute
	joinPatience = 3 * time.Second // how long folders wait at the start for a group's store that doesn't answer
)

// link schedules one space's exchanges with its store, one at a time.
type link struct {
	Remote
	space  *group.Space
	shared bool // others write to it, so it is polled

	running           bool
	started, finished int
	startedAt         time.Time
	joined            bool // the first catching up has ended, well or not
	behind            bool // the last exchange left more to read
	muted             bool // send nothing yet
	forced            bool // exchange now, whatever the schedule
	err               error
	failures          int
	activeAt          time.Time
	pollAt, verifyAt  time.Time
	unwatch           context.CancelFunc // nil unless the store is watched
	changed           []string           // skills that the folders hear of once the link has caught up
}

// farthest returns the group's link, or without a group the personal one.
func (e *Engine) farthest() *link { return e.links[len(e.links)-1] }

type exchanged struct {
	link     *link
	exchange *group.Exchange
	result   group.Result
}

// exchange starts the link's next exchange if it is due, or else returns when it will be.
func (e *Engine) exchange(ctx context.Context, l *link, results chan<- exchanged) time.Time {
	now := e.opts.Now()
	urgent := l.started == 0 || l.forced || l.err == nil && (l.behind || !l.muted && l.space.Sendable())
	switch {
	case l.running || !urgent && !l.shared && l.err == nil:
		return time.Time{}
	case !urgent && now.Before(l.pollAt):
		return l.pollAt
	}
	if l.shared && l.unwatch == nil && l.finished > 0 && l.err == nil {
		var watching context.Context
		watching, l.unwatch = context.WithCancel(ctx)
		go e.watch(watching, l)
	}
	verify := !now.Before(l.verifyAt) || l.err != nil
	if verify {
		l.verifyAt = now.Add(verifyEvery)
	}
	l.running, l.forced, l.startedAt = true, false, now
	l.started++
	x, err := l.space.Prepare(l.Store, l.Prefix, verify, !l.muted)
	if e.check(err) != nil {
		results <- exchanged{l, x, group.Result{Err: err}}
		return time.Time{}
	}
	go func() { results <- exchanged{l, x, x.Run(ctx)} }()
	return time.Time{}
}

// finish takes in the result of an exchange and schedules the next.
func (e *Engine) finish(r exchanged) {
	l, now := r.link, e.opts.Now()
	outcome, err := l.space.Finish(r.exchange, r.result)
	if err == nil {
		err = e.absorb(l, outcome, r.result)
	}
	if err != nil {
		e.fatal = fmt.Errorf("take in the log of %s: %w", l.Label, err)
		return
	}
	if r.result.Err != nil && l.err == nil {
		e.opts.Log.Warn("the store can't be reached", "store", l.Label, "error", r.result.Err)
	}
	l.running, l.behind, l.err = false, r.result.More && r.result.Err == nil, r.result.Err
	l.finished++
	if !l.joined && !l.behind {
		l.joined, l.forced = true, l.shared && l.err == nil // once more, to start the watch
	}
	if len(outcome.Changed) > 0 || l.finished == 1 {
		l.activeAt = now
	}
	if (l.err != nil || outcome.Rejoined) && l.unwatch != nil {
		l.unwatch() // what it watched may be gone
		l.unwatch = nil
	}
	switch {
	case l.err != nil:
		l.pollAt = now.Add(min(activePoll<<min(l.failures/3, 5), idlePoll))
		l.failures++
	case now.Sub(l.activeAt) < activeFor:
		l.pollAt, l.failures = now.Add(activePoll), 0
	default:
		l.pollAt, l.failures = now.Add(idlePoll), 0
	}
}

func (e *Engine) absorb(l *link, outcome group.Outcome, result group.Result) error {
	if outcome.Rejoined {
		e.opts.Log.Warn("the store has lost commits; offering them again", "store", l.Label)
	}
	for _, rejected := range outcome.Conflicts {
		if err := e.reject(l.space, rejected); err != nil {
			return err
		}
	}
	for _, p := range outcome.Superseded {
		dir, err := e.discard(p.Skill, p.Files)
		e.opts.Log.Warn("an unsent version will not be in the log", "skill", p.Skill, "saved_in", dir, "error", e.check(err))
	}
	if !l.shared && !l.joined {
		e.lineage = nil
	}
	// Folders are spared the versions that a long read passes through.
	if l.changed = append(l.changed, outcome.Changed...); result.More && result.Err == nil && len(outcome.Conflicts) == 0 {
		return nil
	}
	slices.Sort(l.changed)
	names := slices.Compact(l.changed)
	l.changed = nil
	return e.moved(names...)
}

// joining returns until when folders wait for the spaces' first read, or zero
// if they need not. A folder that is compared with half a library seems to have new skills.
func (e *Engine) joining() time.Time {
	now := e.opts.Now()
	for _, l := range e.links {
		if l.joined {
			continue
		}
		if !l.shared {
			return now.Add(joinPatience)
		}
		if limit := l.startedAt.Add(joinPatience); now.Before(limit) {
			return limit
		}
	}
	return time.Time{}
}

// watch has the link poll whenever its store says that there is something new.
func (e *Engine) watch(ctx context.Context, l *link) {
	w, ok := l.Store.(store.Watcher)
	if !ok {
		return
	}
	created, err := w.Watch(ctx, group.LogPrefix(l.Prefix))
	if err != nil {
		return // the polls remain
	}
	for {
		select {
		case <-created:
			_ = e.do(ctx, func() error { l.forced = true; return nil })
		case <-ctx.Done():
			return
		}
	}
}
