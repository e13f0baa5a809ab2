package llm

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"skillclaw/platform/durable"
)

// ErrBudget means that a call must wait for tomorrow.
var ErrBudget = errors.New("the next call does not fit in today's tokens")

// Spend is what a day's calls have cost.
type Spend struct {
	Day    string `json:"day"` // in local time
	Calls  int    `json:"calls"`
	Tokens int    `json:"tokens"`
}

// Budget limits the tokens of a day, across restarts. It is safe for concurrent use.
type Budget struct {
	path string

	mu    sync.Mutex
	limit int
	spent Spend
}

// OpenBudget returns the budget that is kept at path. It has no limit yet.
func OpenBudget(path string) *Budget {
	b := &Budget{path: path}
	_ = durable.Load(path, &b.spent) // a damaged count starts again
	return b
}

// Limit sets the tokens that a day may take; 0 is any number.
func (b *Budget) Limit(tokens int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limit = tokens
}

// Today returns what has been spent so far.
func (b *Budget) Today() Spend {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.today()
}

func (b *Budget) today() Spend {
	if day := time.Now().Format(time.DateOnly); b.spent.Day != day {
		b.spent = Spend{Day: day}
	}
	return b.spent
}

// reserve counts a call's estimate beforehand, so that calls under way can't overrun the limit together.
func (b *Budget) reserve(estimate int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if spent := b.today().Tokens; b.limit > 0 && spent+estimate > b.limit {
		return fmt.Errorf("%w (%d of %d are spent), so the rest waits for tomorrow; evolve.daily_tokens sets the limit", ErrBudget, spent, b.limit)
	}
	b.spent.Calls++
	b.spent.Tokens += estimate
	return nil
}

// settle puts a call's real cost in the place of its estimate.
func (b *Budget) settle(estimate, tokens int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent.Tokens = max(b.today().Tokens+tokens-estimate, 0)
	return durable.Save(b.path, b.spent)
}
