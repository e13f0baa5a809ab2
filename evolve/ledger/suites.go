package ledger

import (
	"context"
	"encoding/json"
	"fmt"
)

// Suite is the graded tasks that changes to a skill must pass. It is not in the skill, where agents would find the answers.
type Suite struct {
	Skill string          `json:"skill"`
	Tasks json.RawMessage `json:"tasks"`
}

// Attach gives a skill a suite, in place of any other.
func (l Ledger) Attach(ctx context.Context, s Suite) error {
	if size := len(encode(s)); size > largestObject {
		return fmt.Errorf("the validation tasks are %d MB, and the limit is %d", size>>20+1, largestObject>>20)
	}
	return l.put(ctx, suitesDir+hashed(s.Skill), s)
}

// Detach reports whether a name had a suite.
func (l Ledger) Detach(ctx context.Context, name string) (bool, error) {
	if had, err := l.Has(ctx, suitesDir+hashed(name)); !had {
		return false, err
	}
	return true, l.Remove(ctx, suitesDir+hashed(name))
}

// Suite returns that of a name, or nil. One that is damaged is an error, or the gate would quietly do without it.
func (l Ledger) Suite(ctx context.Context, name string) (*Suite, error) {
	key, s := suitesDir+hashed(name), &Suite{}
	if has, err := l.Has(ctx, key); !has {
		return nil, err
	}
	ok, err := l.get(ctx, key, s)
	if !ok && err == nil {
		err = fmt.Errorf("the task suite of %s is damaged; attach it again", name)
	}
	return s, err
}
