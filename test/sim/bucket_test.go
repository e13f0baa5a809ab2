package sim

import (
	"bytes"
	"context"
	"errors"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillclaw/syncd/store"
)

const (
	prefix    = "team"
	logPrefix = prefix + "/log/"
	maxLate   = 8 * time.Second // how long after its caller gave up a write may land
)

var errNetwork = errors.New("the network failed")

type object struct {
	data []byte
	info store.Info
}

// bucket is an object store in memory, and the network in front of it. The world's lock guards it.
type bucket struct {
	objects map[string]object
	shared  bool
	network
	downUntil time.Time
	lateUntil time.Time // when the last write that is on its way lands
}

// network is how requests fare. The durations are means, and the rest are shares of all requests.
type network struct {
	read, write                  time.Duration
	slow, lost, unanswered, late float64
}

func newBucket(n network) *bucket { return &bucket{objects: map[string]object{}, network: n} }

// connection is one process's store.Store.
type connection struct {
	*bucket
	process *process
}

// call carries a request to the bucket and the reply back. Every delay is drawn
// to the nanosecond, so no two requests coincide and the clock alone orders them.
func (c connection) call(ctx context.Context, verb, key string, write bool, effect func() error) error {
	w, luck := c.process.world, c.luck(verb, key)
	w.mu.Lock()
	n := c.network
	w.mu.Unlock()
	mean := n.read
	if write {
		mean = n.write
	}
	if luck.Float64() < n.slow {
		mean *= 40
	}
	if err := sleep(ctx, around(luck, mean/2)); err != nil {
		return err
	}
	if err := c.process.step(verb); err != nil {
		return err
	}

	w.mu.Lock()
	if c.shared {
		w.count[requests]++
	}
	var err error
	switch now := time.Now(); {
	case c.shared && (now.Before(c.downUntil) || now.Before(c.process.offlineUntil)) || luck.Float64() < n.lost:
		err = errNetwork
	case write && luck.Float64() < n.late:
		err = errNetwork
		c.landLate(verb, key, time.Duration(luck.Int64N(int64(maxLate))), effect)
	default:
		if err = effect(); write {
			c.note(verb, key, err)
		}
		if luck.Float64() < n.unanswered {
			if err == nil && write {
				w.count[lostReplies]++
				c.process.tell("loses the reply")
			}
			err = errNetwork
		}
	}
	w.mu.Unlock()

	if err := sleep(ctx, around(luck, mean/2)); err != nil {
		return err
	}
	return errors.Join(c.process.step(verb), err)
}

// luck depends on the request and the time alone, and not on which goroutine asks first.
func (c connection) luck(verb, key string) *rand.Rand {
	if !strings.HasPrefix(key, logPrefix) {
		key = "" // it may have a random part
	}
	h := fnv.New64a()
	h.Write([]byte(c.process.name + verb + key))
	return rand.New(rand.NewPCG(c.process.world.seed^h.Sum64(), uint64(time.Now().UnixNano())))
}

func (c connection) landLate(verb, key string, delay time.Duration, effect func() error) {
	w := c.process.world
	if at := time.Now().Add(delay); at.After(c.lateUntil) {
		c.lateUntil = at
	}
	time.AfterFunc(delay, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.count[lateWrites]++
		c.note("late "+verb, key, effect())
	})
}

func (c connection) note(verb, key string, err error) {
	if seq, ok := strings.CutPrefix(key, logPrefix); ok && c.shared {
		outcome := commits
		if err != nil {
			outcome = lostRaces
		}
		c.process.world.count[outcome]++
		c.process.tell("%s commit %s: %v", verb, strings.TrimLeft(seq, "0"), errorOr(err, "done"))
	}
}

func errorOr(err error, otherwise string) string {
	if err != nil {
		return err.Error()
	}
	return otherwise
}

func (c connection) Get(ctx context.Context, key string, _ int64) (data []byte, err error) {
	err = c.call(ctx, "GET", key, false, func() error {
		o, ok := c.objects[key]
		if !ok {
			return store.ErrNotFound
		}
		if data = o.data; strings.HasPrefix(key, prefix+"/packs/") {
			c.process.world.count[packReads]++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (c connection) Create(ctx context.Context, key string, data []byte) error {
	return c.call(ctx, "CREATE", key, true, func() error {
		overwrites := c.process.world.planted == overwritingStore && strings.HasPrefix(key, logPrefix)
		if _, exists := c.objects[key]; exists && !overwrites {
			return store.ErrExists
		}
		c.put(key, data)
		return nil
	})
}

func (c connection) Put(ctx context.Context, key string, data []byte) (string, error) {
	return tag(data), c.call(ctx, "PUT", key, true, func() error {
		// A known limit: a purge's write that crosses a restore would replace another commit. It is counted and dropped.
		if strings.HasPrefix(key, logPrefix) && !bytes.Equal(firstLine(c.objects[key].data), firstLine(data)) {
			c.process.world.count[crossedPurges]++
			return errNetwork
		}
		c.put(key, data)
		return nil
	})
}

func firstLine(object []byte) []byte {
	line, _, _ := bytes.Cut(object, []byte("\n"))
	return line
}

func (b *bucket) put(key string, data []byte) {
	b.objects[key] = object{data, store.Info{Key: key, Size: int64(len(data)), Tag: tag(data), Modified: time.Now()}}
}

func tag(data []byte) string {
	h := fnv.New64a()
	h.Write(data)
	return strconv.FormatUint(h.Sum64(), 16)
}

func (c connection) Stat(ctx context.Context, key string) (info store.Info, err error) {
	err = c.call(ctx, "STAT", key, false, func() error {
		if info = c.objects[key].info; info.Key == "" {
			return store.ErrNotFound
		}
		return nil
	})
	return info, err
}

func (c connection) List(ctx context.Context, under string) (found []store.Info, err error) {
	err = c.call(ctx, "LIST", under, false, func() error {
		for _, key := range slices.Sorted(maps.Keys(c.objects)) {
			if strings.HasPrefix(key, under) {
				found = append(found, c.objects[key].info)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (c connection) Delete(ctx context.Context, key string) error {
	return c.call(ctx, "DELETE", key, true, func() error { delete(c.objects, key); return nil })
}

// DropOld has nothing to do, as the bucket keeps no versions.
func (c connection) DropOld(context.Context, string) error { return nil }

// around returns from half of mean to one and a half times it.
func around(r *rand.Rand, mean time.Duration) time.Duration {
	return mean/2 + time.Duration(r.Int64N(int64(mean)))
}

func sleep(ctx context.Context, d time.Duration) error {
	time.Sleep(d)
	return ctx.Err()
}
