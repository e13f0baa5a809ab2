// Package lease lets the members of a group take turns at a job.
//
// A lease only saves cost: two members may hold it at once after a pause or a
// race, so the job must be safe without it. No clocks are compared. A holder
// rewrites its lease now and then, and one that is seen not to change has ended.
package lease

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"skillclaw/syncd/store"
)

const (
	format     = 1
	renewEvery = 4 * time.Second
	lasts      = 15 * time.Second
	lastWord   = time.Second // for giving the lease back after the job was cancelled
	maxSize    = 4 << 10
)

// ErrHeld means that another member has the lease.
var ErrHeld = errors.New("another member has the lease")

// Lease is one device's handle on the lease under a key. One goroutine uses it at a time.
type Lease struct {
	Store  store.Store
	Key    string
	Device string

	seen   []byte // another's lease
	seenAt time.Time
}

type record struct {
	Format int    `json:"format"`
	Device string `json:"device"`
	Nonce  string `json:"nonce"`
}

func (l *Lease) fresh() []byte {
	data, _ := json.Marshal(record{format, l.Device, rand.Text()})
	return data
}

// mine includes a lease that an earlier process left, since a device has one daemon.
func (l *Lease) mine(data []byte) bool {
	var r record
	return json.Unmarshal(data, &r) == nil && r.Device == l.Device
}

// Hold runs job with the lease, and ends its context if the lease is lost.
// It reports whether the job ran; if not, the error is ErrHeld or the store's.
func (l *Lease) Hold(ctx context.Context, job func(context.Context) error) (ran bool, err error) {
	if err := l.take(ctx); err != nil {
		return false, err
	}
	jobCtx, cancel := context.WithCancelCause(ctx)
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		cancel(l.renew(jobCtx))
	}()
	err = job(jobCtx)
	cancel(nil)
	if <-renewing; errors.Is(context.Cause(jobCtx), ErrHeld) {
		return true, ErrHeld
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), lastWord)
	defer stop()
	_ = l.Store.Delete(ctx, l.Key) // or it ends by itself
	return true, err
}

func (l *Lease) take(ctx context.Context) error {
	// A refused write costs as much as a dozen reads, so one who waits only reads.
	if l.seen == nil {
		if err := l.Store.Create(ctx, l.Key, l.fresh()); !errors.Is(err, store.ErrExists) {
			return err
		}
	}
	held, err := l.Store.Get(ctx, l.Key, maxSize)
	switch {
	case errors.Is(err, store.ErrNotFound):
		if l.seen == nil {
			return ErrHeld // it was a moment ago
		}
		l.seen = nil
		return l.take(ctx)
	case err != nil && !errors.Is(err, store.ErrTooLarge):
		return err
	case l.mine(held):
	case l.seen == nil || !bytes.Equal(held, l.seen):
		l.seen, l.seenAt = append([]byte{}, held...), time.Now()
		return ErrHeld
	case time.Since(l.seenAt) < lasts:
		return ErrHeld
	}
	l.seen = nil
	_, err = l.Store.Put(ctx, l.Key, l.fresh())
	return err
}

// renew keeps the lease until ctx ends or another member has it.
func (l *Lease) renew(ctx context.Context) error {
	tick := time.NewTicker(renewEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		if held, err := l.Store.Get(ctx, l.Key, maxSize); err == nil && !l.mine(held) {
			return ErrHeld
		}
		_, _ = l.Store.Put(ctx, l.Key, l.fresh()) // the job meets an outage by itself
	}
}
