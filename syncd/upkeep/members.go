package upkeep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/syncd/store"
)

const (
	announceEvery = time.Hour
	maxMemberSize = 4 << 10
)

// Member is a device that uses a group.
type Member struct {
	User     string    `json:"user"`
	Device   string    `json:"device"`
	Role     string    `json:"role"`
	Version  string    `json:"version"`
	LastSeen time.Time `json:"last_seen,omitzero"` // by the store's clock, so it is not in the object
}

type storedMember struct {
	Format int `json:"format"`
	Member
}

func (k *Keeper) membersPrefix() string { return k.log.Prefix + "/members/" }

func (k *Keeper) memberKey() string { return k.membersPrefix() + k.lease.Device + ".json" }

// announce says that this device is here, once an hour.
func (k *Keeper) announce(ctx context.Context) {
	if time.Since(k.announced) >= announceEvery && k.putMember(ctx) == nil { // the exchanges report an outage
		k.announced = time.Now()
	}
}

func (k *Keeper) putMember(ctx context.Context) error {
	if k.opts.Member == nil {
		return nil
	}
	data, _ := json.Marshal(storedMember{format, *k.opts.Member})
	_, err := k.log.Store.Put(ctx, k.memberKey(), data)
	return err
}

// Depart takes this device off the list of members.
func (k *Keeper) Depart(ctx context.Context) error { return k.log.Store.Delete(ctx, k.memberKey()) }

// Members lists the group's devices by user. It passes over an entry that can't be understood.
func (k *Keeper) Members(ctx context.Context) ([]Member, error) {
	objects, err := k.log.Store.List(ctx, k.membersPrefix())
	if err == nil && !slices.ContainsFunc(objects, func(o store.Info) bool { return o.Key == k.memberKey() }) && k.putMember(ctx) == nil {
		objects, err = k.log.Store.List(ctx, k.membersPrefix())
	}
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(objects))
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(16)
	for i, o := range objects {
		tasks.Go(func() error {
			data, err := k.log.Store.Get(ctx, o.Key, maxMemberSize)
			if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrTooLarge) {
				return nil
			}
			if err == nil && json.Unmarshal(data, &members[i]) == nil {
				members[i].LastSeen = o.Modified.UTC()
			}
			return err
		})
	}
	err = tasks.Wait()
	members = slices.DeleteFunc(members, func(m Member) bool { return m.LastSeen.IsZero() })
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.User, b.User), b.LastSeen.Compare(a.LastSeen)) })
	return members, err
}
