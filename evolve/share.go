package evolve

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/evolve/ledger"
	"skillclaw/platform/llm"
	"skillclaw/syncd"
	"skillclaw/syncd/lease"
)

const (
	shards = 128 // enough that the last of many workers is not left with much
	// mostDowns is how many tasks in a row may find the model unavailable. Fewer could all be bad sessions.
	mostDowns = 8
	firstWait = 50 * time.Millisecond
	lastWait  = time.Second
)

// task is a piece of work that any worker may do.
type task struct {
	work  string // names it from one cycle to the next
	key   string // the object that is there until it is done
	order string // tasks that share this are done in turn, by one worker
	run   func(context.Context) (what string, _ error)

	setback ledger.Setback
}

// share does the tasks that no other worker has, and waits for the rest, in case their worker dies or stalls.
func (c *cycle) share(ctx context.Context, kind string, list func(context.Context) ([]task, error)) error {
	leases := map[uint32]*lease.Lease{}
	setbacks, retryAfter := map[string]ledger.Setback{}, 5*time.Minute
	if kind == "subjects" && c.usesAgent() { // a run that goes wrong may have taken much of the day's budget
		retryAfter = 2 * time.Hour
	}
	for wait := firstWait; ; {
		tasks, err := list(ctx)
		if err != nil {
			return err
		}
		byShard, left := map[uint32][]task{}, new(atomic.Int64)
		for _, t := range tasks {
			if s := c.setbacks.Take(t.work); s.Key != "" {
				setbacks[t.work] = s
			}
			if t.setback = setbacks[t.work]; !c.Retry && !t.setback.Due(retryAfter) && !c.tried[t.work] {
				c.tried[t.work] = true
				c.report.Postponed++
			}
			if !c.tried[t.work] && !c.tried[t.key] {
				shard := crc32.ChecksumIEEE([]byte(t.order)) % shards
				byShard[shard] = append(byShard[shard], t)
				left.Add(1)
			}
		}
		if len(byShard) == 0 {
			return nil
		}
		lanes, laneCtx := errgroup.WithContext(ctx)
		lanes.SetLimit(c.Gate.Model.Concurrency())
		var worked atomic.Bool
		// The longest go first, so that the workers end together.
		for _, shard := range slices.SortedFunc(maps.Keys(byShard), func(a, b uint32) int { return len(byShard[b]) - len(byShard[a]) }) {
			if leases[shard] == nil {
				leases[shard] = c.lease(fmt.Sprint(kind, "-", shard))
			}
			held, tasks := leases[shard], byShard[shard]
			lanes.Go(func() error {
				ran, err := c.runShard(laneCtx, held, tasks, func() { c.progress("%d %s left", left.Add(-1), kind) })
				worked.CompareAndSwap(false, ran)
				return err
			})
		}
		if err := lanes.Wait(); err != nil {
			return err
		}
		if !worked.Load() {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(wait):
				wait = min(wait+wait/4, lastWait)
			}
		}
	}
}

func (c *cycle) lease(name string) *lease.Lease {
	if c.DryRun { // it must not wait for the leases of real workers, which its store would show
		name += "-dry"
	}
	return &lease.Lease{Store: c.ledger.Store, Key: c.ledger.LeaseKey(name), Device: c.Device}
}

func (c *cycle) progress(format string, args ...any) {
	if c.Progress != nil {
		c.Progress(c.Name() + ": " + fmt.Sprintf(format, args...))
	}
}

func (c *cycle) runShard(ctx context.Context, held *lease.Lease, tasks []task, done func()) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if waits, err := c.ledger.Has(ctx, tasks[len(tasks)-1].key); !waits {
		c.mark(tasks[len(tasks)-1].key) // a listing may lag behind
		return true, err
	}
	ran, err := held.Hold(ctx, func(ctx context.Context) error {
		for _, t := range tasks {
			if err := c.runTask(ctx, t); err != nil {
				return err
			}
			done()
		}
		return nil
	})
	if errors.Is(err, lease.ErrHeld) {
		return ran, nil
	}
	return ran, err
}

func (c *cycle) mark(tried string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tried[tried] = true
}

// runTask records a task's failure and goes on, unless every other would fail too.
func (c *cycle) runTask(ctx context.Context, t task) error {
	what, err := c.try(ctx, t)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if errors.Is(err, llm.ErrBudget) || errors.Is(err, syncd.ErrStopped) {
		return err
	}
	c.mark(t.key)
	if err != nil {
		c.mark(t.work)
		c.fail(what, err)
	}
	if reportErr := c.ledger.Report(ctx, t.work, what, t.setback, err); reportErr != nil {
		return reportErr
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.downs++; !errors.Is(err, llm.ErrUnavailable) {
		c.downs = 0
	}
	if c.downs >= mostDowns {
		return err
	}
	return nil
}

// try keeps a fault in reading what agents and models wrote from ending a daemon, at every cycle.
func (c *cycle) try(ctx context.Context, t task) (what string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Log.Error("evolution failed", "cause", cause, "stack", string(debug.Stack()))
			what, err = t.work, errors.New("a fault in SkillClaw; see the log")
		}
	}()
	return t.run(ctx)
}

func (c *cycle) fail(what string, err error) {
	c.Log.Warn("kept for another try", "what", what, "error", err)
	c.report.failed(what, err)
}
