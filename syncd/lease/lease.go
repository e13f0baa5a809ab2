// Package lease lets the members of a group take turns at a job.
//
// A lease only saves cost: two members may hold it at once after a pause or a
// race, so the job must be safe without it. No clocks are compared. A holder
// rewrites its claim now and then, and one that is seen not to change has ended.
//
// The object under the lease's key names the current turn, and whoever creates
// the claim of that name has it. No key is created twice, which a versioned
// bucket on OSS would refuse.
package lease

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"skillclaw/fs/skill"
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

	seen   []byte // another's claim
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
	claim, err := l.turn(ctx)
	if err == nil {
		err = l.take(ctx, claim)
	}
	if err != nil {
		return false, err
	}
	if now, err := l.turn(ctx); err != nil {
		return false, err
	} else if now != claim { // that turn ended before we claimed it
		_ = l.Store.Delete(ctx, claim)
		return false, ErrHeld
	}
	jobCtx, cancel := context.WithCancelCause(ctx)
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		cancel(l.renew(jobCtx, claim))
	}()
	err = job(jobCtx)
	cancel(nil)
	if <-renewing; errors.Is(context.Cause(jobCtx), ErrHeld) {
		return true, ErrHeld
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), lastWord)
	defer stop()
	if _, err := l.Store.Put(ctx, l.Key, l.fresh()); err == nil { // or the turn ends by itself
		_ = l.Store.Delete(ctx, claim)
	}
	return true, err
}

// turn returns the key of the current turn's claim.
func (l *Lease) turn(ctx context.Context) (string, error) {
	name, err := l.Store.Get(ctx, l.Key, maxSize)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrTooLarge) {
		name = l.fresh()
		_, err = l.Store.Put(ctx, l.Key, name)
	}
	return fmt.Sprintf("%s-%.16s", l.Key, skill.Sum(name)), err
}

func (l *Lease) take(ctx context.Context, claim string) error {
	// A refused write costs as much as a dozen reads, so look first.
	held, err := l.Store.Get(ctx, claim, maxSize)
	switch {
	case errors.Is(err, store.ErrNotFound):
		if err = l.Store.Create(ctx, claim, l.fresh()); errors.Is(err, store.ErrExists) {
			return ErrHeld
		}
		return err
	case err != nil && !errors.Is(err, store.ErrTooLarge):
		return err
	case l.mine(held):
	case l.seenAt.IsZero() || !bytes.Equal(held, l.seen):
		l.seen, l.seenAt = held, time.Now()
		return ErrHeld
	case time.Since(l.seenAt) < lasts:
		return ErrHeld
	}
	_, err = l.Store.Put(ctx, claim, l.fresh())
	return err
}

// renew keeps the claim until ctx ends or another member has taken it.
func (l *Lease) renew(ctx context.Context, claim string) error {
	tick := time.NewTicker(renewEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		if held, err := l.Store.Get(ctx, claim, maxSize); errors.Is(err, store.ErrNotFound) || err == nil && !l.mine(held) {
			return ErrHeld
		}
		_, _ = l.Store.Put(ctx, claim, l.fresh()) // the job meets an outage by itself
	}
}
