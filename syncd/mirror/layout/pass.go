package layout

import (
	"context"
	"maps"
	"slices"
	"sync"

	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
)

// pass is one attempt at a Sync, on one reading of the index.
type pass struct {
	mirror.Pass
	*index
	heads map[string]*group.Head

	refusedBefore, refused map[string]error // by candidate key

	mu       sync.Mutex
	problems map[string]error // by skill
	invalid  map[string]bool  // the manifest's entry can't be imported
	failed   map[string]bool  // the store would not read or write the skill, so it is left for the next pass
}

func newPass(of mirror.Pass, x *index, refused map[string]error) *pass {
	return &pass{
		Pass: of, index: x, refusedBefore: refused,
		refused: map[string]error{}, problems: map[string]error{}, invalid: map[string]bool{}, failed: map[string]bool{},
	}
}

// fail sets a skill aside after an error that may be its own, such as a
// folder's permissions. If the whole store is down it returns the error instead.
func (p *pass) fail(ctx context.Context, name string, cause error) error {
	if _, err := p.tag(ctx, manifestKey); err != nil || ctx.Err() != nil {
		return cause
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failed[name], p.problems[name] = true, cause
	return nil
}

func (p *pass) report() mirror.Report {
	r := mirror.Report{Mark: p.manifestTag}
	if len(p.failed) > 0 {
		r.Mark = "unfinished" // Mark never gives this, so another pass follows
	}
	for _, name := range slices.Sorted(maps.Keys(p.problems)) {
		r.Problems = append(r.Problems, mirror.Problem{Skill: name, Message: p.problems[name].Error()})
	}
	return r
}

// names returns the keys of two maps, sorted.
func names[A, B any](a map[string]A, b map[string]B) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}
