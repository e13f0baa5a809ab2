package group

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"skillclaw/syncd/store"
)

type probe struct {
	Format int    `json:"format"`
	Kind   string `json:"space"`
}

// probe refuses a store that would let one commit overwrite another, and a
// log of another kind, through which personal skills would reach a group.
func (l Log) probe(ctx context.Context) error {
	key := l.Prefix + "/probe"
	ours, _ := json.Marshal(probe{format, l.Kind})
	err := l.Store.Create(ctx, key, ours)
	if err == nil {
		if err = l.Store.Create(ctx, key, ours); err == nil {
			return errors.New("the store overwrites an object that it was told only to create, so it could lose commits")
		}
	}
	if !errors.Is(err, store.ErrExists) {
		return err
	}
	data, err := l.Store.Get(ctx, key, maxInline)
	if theirs := (probe{}); err == nil && json.Unmarshal(data, &theirs) == nil && theirs.Kind != l.Kind {
		return fmt.Errorf("it holds a %.20s space, not a %s one; choose another group_id", theirs.Kind, l.Kind)
	}
	return err
}
