package syncd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	flushRetry = time.Second
	idleAfter  = time.Second
	lastChore  = time.Second // for a keeper to give its lease back
)

// Run works until ctx ends, and then closes the engine.
func (e *Engine) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer e.awaitChores()
	defer cancel()
	defer close(e.done)
	results := make(chan exchanged, len(e.links))
	timer := time.NewTimer(0)
	idle := time.NewTimer(idleAfter)
	for e.fatal == nil {
		worked, next := e.step(ctx, results)
		if worked {
			idle.Reset(idleAfter)
		}
		e.waiters = slices.DeleteFunc(e.waiters, (*waiter).answer)
		if len(e.waiters) > 0 {
			next.before(e.opts.Now().Add(time.Second))
		}
		if timer.Stop(); !next.IsZero() {
			timer.Reset(next.Sub(e.opts.Now()))
		}
		select {
		case <-ctx.Done():
			e.flush()
			return errors.Join(e.fatal, e.cache.Close())
		case fn := <-e.calls:
			fn()
			idle.Reset(idleAfter)
		case r := <-results:
			e.finish(r.link, r.result)
		case <-idle.C:
			e.rest()
		case <-e.wake:
		case <-timer.C:
		}
	}
	return errors.Join(e.fatal, e.cache.Close())
}

func (e *Engine) awaitChores() {
	ended := make(chan struct{})
	go func() { e.chores.Wait(); close(ended) }()
	select {
	case <-ended:
	case <-time.After(lastChore):
	}
}

// Wake makes the engine look for changes. Any goroutine may call it.
func (e *Engine) Wake() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// deadline is the earliest of some times, or zero for none.
type deadline struct{ time.Time }

func (d *deadline) before(t time.Time) {
	if !t.IsZero() && (d.IsZero() || t.Before(d.Time)) {
		d.Time = t
	}
}

// step does a bounded amount of what is due, and says when more will be.
func (e *Engine) step(ctx context.Context, results chan<- exchanged) (worked bool, next deadline) {
	now := e.opts.Now()
	if !e.flush() {
		return false, deadline{now.Add(flushRetry)}
	}
	for _, l := range e.links {
		next.before(e.exchange(ctx, l, results))
	}
	if wait := e.joining(); !wait.IsZero() {
		next.before(wait)
		return false, next
	}
	for _, f := range e.folders {
		next.before(f.gather(now))
		if !worked && f.busy() {
			e.work(f)
			worked, next, e.mayErase = true, deadline{now}, true
		}
	}
	if !worked && e.mayErase && !slices.ContainsFunc(e.links, func(l *link) bool { return l.behind }) {
		e.eraseErr = e.check(e.eraseCached())
	}
	return worked, next
}

// rest prepares for the next save, and gives back the memory that the last burst of work needed.
func (e *Engine) rest() {
	if e.opts.Group != nil {
		_ = e.check(e.loadLineage()) // any other error is met again when it is needed
	}
	e.cache.Release()
}

// waiter is a caller that waits for a condition, which is tried after each step.
type waiter struct {
	ctx   context.Context
	met   func() (bool, error)
	reply chan error
}

func (w *waiter) answer() bool {
	met, err := w.met()
	if met || err != nil {
		w.reply <- err
	}
	return met || err != nil || w.ctx.Err() != nil
}

// until runs start on the engine's goroutine, and waits for the condition that it returns.
func (e *Engine) until(ctx context.Context, start func() func() (bool, error)) error {
	w := &waiter{ctx: ctx, reply: make(chan error, 1)}
	err := e.do(ctx, func() error {
		w.met = start()
		e.waiters = append(e.waiters, w)
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case err := <-w.reply:
		return err
	case <-e.done:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Settle returns when the saves made so far are durable in the library and the
// folders show it. It waits neither for a remote store nor for a file that stays open.
func (e *Engine) Settle(ctx context.Context) error {
	return e.until(ctx, func() func() (bool, error) { return e.settled })
}

func (e *Engine) settled() (bool, error) {
	personal, now := e.links[0], e.opts.Now()
	if e.flushErr != nil {
		return false, e.flushErr
	}
	if personal.err != nil && !personal.Shared {
		return false, fmt.Errorf("the personal store: %w", personal.err)
	}
	return e.joining().IsZero() && (personal.Shared || !personal.space.Sendable()) &&
		!slices.ContainsFunc(e.folders, func(f *served) bool { return f.unsettled(now) }), nil
}

// sent reports whether the folders have settled, and a link's store has what came of that.
func (e *Engine) sent(l *link) (bool, error) {
	if !l.space.Sendable() {
		return e.settled()
	}
	return false, cmp.Or(e.flushErr, l.trouble(e.opts.Now()))
}

// Sync rescans the folders, and returns when they and the stores have all of each other's changes.
func (e *Engine) Sync(ctx context.Context) error {
	err := e.do(ctx, func() error {
		for _, f := range e.folders {
			f.changed["."] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return e.Exchange(ctx)
}

// Exchange is Sync without the rescan. The stores' chores are done too when it returns.
func (e *Engine) Exchange(ctx context.Context) error {
	if err := e.Settle(ctx); err != nil {
		return err
	}
	var errs []error
	for _, l := range slices.Backward(e.links) { // what the group brings may change the personal space
		err := e.catchUp(ctx, l)
		if err == nil {
			err = e.until(ctx, func() func() (bool, error) { return func() (bool, error) { return e.sent(l) } })
		}
		if err == nil {
			err = l.keeper.Now(ctx)
		}
		errs = append(errs, err)
	}
	return cmp.Or(errors.Join(errs...), e.Settle(ctx))
}
