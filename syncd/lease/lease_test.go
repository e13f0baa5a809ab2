package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"skillclaw/syncd/lease"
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

func TestTheLeaseOfADeadHolderEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann, bob := pair(t)
		leave := func() { _ = ann.Store.Create(t.Context(), ann.Key, []byte(`{"format":1,"device":"ann"}`)) }
		if leave(); !can(t, ann) {
			t.Error("ann waits for her own last process")
		}
		if leave(); can(t, bob) {
			t.Error("bob did not wait")
		}
		if time.Sleep(time.Minute); !can(t, bob) {
			t.Error("bob waits for ever")
		}
	})
}

func TestAJobEndsWhenItsLeaseIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann, _ := pair(t)
		_, err := ann.Hold(t.Context(), func(ctx context.Context) error {
			_, _ = ann.Store.Put(ctx, ann.Key, []byte(`{"format":1,"device":"bob"}`))
			<-ctx.Done()
			return ctx.Err()
		})
		if _, statErr := ann.Store.Stat(t.Context(), ann.Key); !errors.Is(err, lease.ErrHeld) || statErr != nil {
			t.Errorf("got %v, and bob's lease: %v", err, statErr)
		}
	})
}
