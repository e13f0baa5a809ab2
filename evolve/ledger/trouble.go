package ledger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillclaw/syncd/store"
)

// Failure is work that could not be done, and is kept for another try.
type Failure struct {
	What  string    `json:"what"`
	Error string    `json:"error"`
	Tries int       `json:"tries"`
	Time  time.Time `json:"time"`
}

// Setback is what a listing tells of a Failure.
type Setback struct {
	Key   string
	tries int
	last  time.Time
}

// Due reports whether it is time for another try: after some time at first, and then twice as long each time, up to a day.
func (s Setback) Due(first time.Duration) bool {
	return s.tries == 0 || time.Since(s.last) >= min(first<<min(s.tries-1, 10), 24*time.Hour)
}

// Setbacks has the latest failure of each piece of work.
type Setbacks map[string]Setback

// Take returns and removes the setback of some work, which is zero if there is none.
func (s Setbacks) Take(work string) Setback {
	defer delete(s, hashed(work))
	return s[hashed(work)]
}

// Setbacks lists the failures.
func (l Ledger) Setbacks(ctx context.Context) (Setbacks, error) {
	objects, err := l.list(ctx, failuresDir)
	setbacks := Setbacks{}
	for _, o := range objects {
		work, count, _ := strings.Cut(o.Key, "_")
		tries, _ := strconv.Atoi(count)
		setbacks[work] = Setback{failuresDir + o.Key, max(tries, 1), o.Modified}
	}
	return setbacks, err
}

// Report records how some work ended, in place of its last setback.
func (l Ledger) Report(ctx context.Context, work, what string, last Setback, outcome error) error {
	if outcome != nil {
		f := Failure{what, fmt.Sprintf("%.1000s", outcome), last.tries + 1, time.Now().UTC()}
		if err := l.put(ctx, fmt.Sprintf("%s%s_%04d", failuresDir, hashed(work), f.Tries), f); err != nil {
			return err
		}
	}
	if last.Key == "" {
		return nil
	}
	return l.Remove(ctx, last.Key)
}

// Failures returns the latest few, and the number of all.
func (l Ledger) Failures(ctx context.Context, most int) ([]Failure, int, error) {
	return latest[Failure](ctx, l, failuresDir, most)
}

// Alert is a regression that only a person can undo.
type Alert struct {
	Skill   string `json:"skill"`
	Version int    `json:"version"` // it lapses with the next
	Message string `json:"message"`
}

// Raise records an alert, in place of the skill's last.
func (l Ledger) Raise(ctx context.Context, a Alert) error {
	return l.put(ctx, alertsDir+hashed(a.Skill), a)
}

// Alerts returns the latest few.
func (l Ledger) Alerts(ctx context.Context, most int) ([]Alert, error) {
	alerts, _, err := latest[Alert](ctx, l, alertsDir, most)
	return alerts, err
}

func latest[T any](ctx context.Context, l Ledger, dir string, most int) ([]T, int, error) {
	objects, err := l.list(ctx, dir)
	slices.SortFunc(objects, func(a, b store.Info) int { return b.Modified.Compare(a.Modified) })
	found := []T{}
	for _, o := range objects[:min(len(objects), most)] {
		var one T
		if ok, err := l.get(ctx, dir+o.Key, &one); err != nil {
			return nil, 0, err
		} else if ok {
			found = append(found, one)
		}
	}
	return found, len(objects), err
}
