package store_test

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"testing"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/local"
	"skillclaw/test/fake/front"
)

func failures(findings []store.Finding) (checks []string) {
	for _, f := range findings {
		if f.Err != nil {
			checks = append(checks, f.Check)
		}
	}
	return checks
}

func TestDiagnoseCatchesAnIgnoredCondition(t *testing.T) {
	onAll(t, func(t *testing.T, s service) {
		st := s.open(t)
		s.Set(front.Faults{IgnoreCondition: true})
		findings := store.Diagnose(t.Context(), st, "g")
		if !slices.Equal(failures(findings), []string{"refuse a second create", "let one of racing creates win"}) {
			t.Errorf("found %v", findings)
		}
		if left := keys(t, st, "g/"); left != nil {
			t.Errorf("left %q", left)
		}
	})
}

func TestDiagnoseStopsEarly(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		for faults, last := range map[front.Faults]string{{Down: true}: "read a missing object", {RejectCondition: true}: "create"} {
			s.Set(faults)
			findings := store.Diagnose(t.Context(), s.open(t), "g")
			if !slices.Equal(failures(findings), []string{last}) || findings[len(findings)-1].Check != last {
				t.Errorf("%+v: found %v", faults, findings)
			}
		}
	})
}

// interrupted is a store at whose List the user gives up.
type interrupted struct {
	store.Store
	cancel func()
}

func (s interrupted) List(context.Context, string) ([]store.Info, error) {
	s.cancel()
	return nil, context.Canceled
}

func TestDiagnoseCleansUpWhenInterrupted(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		ctx, cancel := context.WithCancel(t.Context())
		st := s.open(t)
		findings := store.Diagnose(ctx, interrupted{st, cancel}, "g")
		if left := keys(t, st, "g/"); left != nil || !slices.Equal(failures(findings), []string{"list"}) {
			t.Errorf("left %q, and found %v", left, findings)
		}
	})
}

func TestDiagnoseOfAShareThatIsNotMounted(t *testing.T) {
	findings := store.Diagnose(t.Context(), local.Store(t.TempDir()+"/unmounted"), "g")
	if len(findings) != 1 || !errors.Is(findings[0].Err, fs.ErrNotExist) {
		t.Errorf("found %v", findings)
	}
}
