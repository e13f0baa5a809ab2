package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"skillclaw/syncd/lease"
	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
)

func pair(t *testing.T) (ann, bob *lease.Lease) {
	st := local.Store(t.TempDir())
	return &lease.Lease{Store: st, Key: "g/lease", Device: "ann"}, &lease.Lease{Store: st, Key: "g/lease", Device: "bob"}
}

func can(t *testing.T, l *lease.Lease) bool {
	ran, err := l.Hold(t.Context(), func(context.Context) error { return nil })
	if ran != (err == nil) || err != nil && !errors.Is(err, lease.ErrHeld) {
		t.Fatal(ran, err)
	}
	return ran
}

func TestALeaseLastsAsLongAsItsJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann, bob := pair(t)
		ran, err := ann.Hold(t.Context(), func(context.Context) error {
			for range 10 {
				if time.Sleep(7 * time.Second); can(t, bob) {
					t.Error("both have it")
				}
			}
			return nil
		})
		if !ran || err != nil || !can(t, bob) {
			t.Error("it was not handed on", err)
		}
	})
}

// die takes the lease and loses the store before it can give it back.
func die(t *testing.T, l lease.Lease) {
	_, _ = l.Hold(t.Context(), func(context.Context) error {
		l.Store = store.Unavailable(errors.New("dead"))
		return nil
	})
}

func TestTheLeaseOfADeadHolderEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann, bob := pair(t)
		if die(t, *ann); !can(t, ann) {
			t.Error("ann waits for her own last process")
		}
		if die(t, *ann); can(t, bob) {
			t.Error("bob did not wait")
		}
		if time.Sleep(time.Minute); !can(t, bob) {
			t.Error("bob waits for ever")
		}
	})
}

func TestAJobEndsWhenItsLeaseIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann, bob := pair(t)
		bob.Device = ann.Device // which lets him in at once
		_, err := ann.Hold(t.Context(), func(ctx context.Context) error {
			can(t, bob)
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, lease.ErrHeld) {
			t.Errorf("got %v", err)
		}
	})
}
