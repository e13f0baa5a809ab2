package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/store"
)

const (
	format       = 1
	maxStateSize = 4 << 20
	maxProblems  = 200 // of one mirror
)

// state is how far the chores have been done. It only saves work: without it they are done again.
type state struct {
	Format  int                    `json:"format"`
	Seq     uint64                 `json:"seq"` // the last commit that the last pass knew
	TookMS  uint32                 `json:"took_ms"`
	Packed  uint64                 `json:"packed,omitempty"`
	Erased  string                 `json:"erased,omitempty"` // the last purge; see purgeName
	Kept    string                 `json:"kept,omitempty"`   // why the bucket still has old versions of purged objects
	Mirrors map[string]mirrorState `json:"mirrors,omitempty"`
}

type mirrorState struct {
	Seq      uint64           `json:"seq"`
	Hash     skill.Hash       `json:"hash"`
	Mark     string           `json:"mark"`
	Erased   string           `json:"erased,omitempty"`
	Problems []mirror.Problem `json:"problems,omitempty"`
}

// purgeName has the commit too, since a purge that is offered again after a restore must be done again.
func purgeName(p group.Purge) string { return fmt.Sprintf("%d/%s", p.Seq, p.ID) }

// after returns the purges that follow the named one, or all of them.
func after(purges []group.Purge, name string) []group.Purge {
	return purges[slices.IndexFunc(purges, func(p group.Purge) bool { return purgeName(p) == name })+1:]
}

// survey is the log and the mirrors as they are now.
type survey struct {
	at          group.Position
	purges      []group.Purge
	mirrors     []mirror.Mirror // those that answered
	marks       map[string]string
	unreachable error
}

func (k *Keeper) survey(ctx context.Context) (s survey, err error) {
	s.marks = map[string]string{}
	for _, m := range k.opts.Mirrors {
		mark, err := m.Mark(ctx)
		if err != nil {
			s.unreachable = errors.Join(s.unreachable, mirrorError(m, err))
			continue
		}
		s.mirrors, s.marks[m.Name()] = append(s.mirrors, m), mark
	}
	err = k.locate(ctx, &s)
	return s, err
}

func mirrorError(m mirror.Mirror, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the %s mirror is not in step: %w", m.Name(), err)
}

func (k *Keeper) locate(ctx context.Context, s *survey) error {
	return k.space.With(ctx, func(space *group.Space) error {
		s.at, s.purges = space.Position(), space.Purges()
		return nil
	})
}

// written reports whether someone has written to a mirror since its last pass.
func (st state) written(s survey) bool {
	return slices.ContainsFunc(s.mirrors, func(m mirror.Mirror) bool {
		done, ever := st.Mirrors[m.Name()]
		return !ever || done.Mark != s.marks[m.Name()]
	})
}

// behind reports whether the log has commits that leave a chore.
func (st state) behind(s survey, packs bool) bool {
	return packs && st.unpacked(s.at) || len(after(s.purges, st.Erased)) > 0 ||
		slices.ContainsFunc(s.mirrors, func(m mirror.Mirror) bool { return st.Mirrors[m.Name()].behind(s) })
}

func (st state) unpacked(at group.Position) bool {
	return at.Seq >= st.Packed+group.PackEvery || at.Seq < st.Packed
}

func (m mirrorState) behind(s survey) bool {
	return m.Hash != s.at.Hash || len(after(s.purges, m.Erased)) > 0
}

func (st state) problems(mirrors []mirror.Mirror) (problems []Problem) {
	if st.Kept != "" {
		problems = append(problems, Problem{Message: st.Kept})
	}
	for _, m := range mirrors {
		for _, p := range st.Mirrors[m.Name()].Problems {
			problems = append(problems, Problem{Skill: p.Skill, Message: fmt.Sprintf("in the %s mirror: %s", m.Name(), p.Message)})
		}
	}
	return problems
}

func (k *Keeper) stateKey() string { return k.log.Prefix + "/upkeep.json" }

func (k *Keeper) loadState(ctx context.Context) error {
	data, err := k.log.Store.Get(ctx, k.stateKey(), maxStateSize)
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrTooLarge) {
		return err
	}
	var st state
	err = json.Unmarshal(data, &st)
	switch {
	case st.Format > format:
		return group.ErrNewerFormat
	case err != nil:
		st = state{}
	}
	if st.Mirrors == nil {
		st.Mirrors = map[string]mirrorState{}
	}
	if st.Seq != k.state.Seq { // someone is doing the chores
		k.behindSince = time.Time{}
	}
	k.state = st
	return nil
}

func (k *Keeper) saveState(ctx context.Context) error {
	k.state.Format = format
	data, err := json.Marshal(k.state)
	if err == nil {
		_, err = k.log.Store.Put(ctx, k.stateKey(), data)
	}
	return err
}
