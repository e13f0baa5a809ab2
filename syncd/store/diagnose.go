package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"path"
	"slices"
	"sync"
	"time"
)

// Finding is the outcome of one of Diagnose's checks.
type Finding struct {
	Check string
	Err   error // nil if it passed
	Took  time.Duration
}

// Diagnose tries what a space needs of a store, under a random name below
// prefix/doctor/, and removes what it wrote. It leaves out the checks that a
// failure has made pointless, so the findings may be few.
func Diagnose(ctx context.Context, st Store, prefix string) (findings []Finding) {
	dir := path.Join(prefix, "doctor", rand.Text()) + "/"
	t := &trial{Store: st, dir: dir, key: dir + "object", contested: dir + "race"}
	run := func(name string, check func(context.Context) error) bool {
		start := time.Now()
		err := check(ctx)
		findings = append(findings, Finding{name, err, time.Since(start)})
		return err == nil
	}
	if !run("read a missing object", t.missing) {
		return findings
	}
	defer t.cleanUp(ctx)
	if !run("create", t.create) {
		return findings
	}
	for _, c := range []struct {
		name  string
		check func(context.Context) error
	}{
		{"read back", t.readBack},
		{"refuse a second create", t.createAgain},
		{"let one of racing creates win", t.race},
		{"replace", t.replace},
		{"stat", t.stat},
		{"list", t.list},
		{"delete", t.delete},
	} {
		if !run(c.name, c.check) && t.missing(ctx) != nil {
			break // the store has gone away
		}
	}
	return findings
}

var errOverwrites = errors.New("the store ignores conditional writes, so edits could be lost; use one that honours them, such as S3, R2, MinIO or OSS")

// trial holds the checks, which run in the order of their declaration.
type trial struct {
	Store
	dir, key, contested string
	tag                 string // what replace got, if it passed
}

const (
	trialLimit = 1 << 10
	original   = "created"
)

func (t *trial) missing(ctx context.Context) error { return t.lacks(ctx, t.dir+"missing") }

func (t *trial) create(ctx context.Context) error {
	err := t.Create(ctx, t.key, []byte(original))
	if errors.Is(err, ErrExists) {
		return t.readBack(ctx) // the first reply may have been lost
	}
	return err
}

func (t *trial) readBack(ctx context.Context) error { return t.holds(ctx, t.key, original) }

func (t *trial) createAgain(ctx context.Context) error {
	switch err := t.Create(ctx, t.key, []byte("created again")); {
	case err == nil:
		return errOverwrites
	case !errors.Is(err, ErrExists):
		return err
	}
	return t.readBack(ctx)
}

func (t *trial) race(ctx context.Context) error {
	errs := make([]error, 4)
	var racers sync.WaitGroup
	for i := range errs {
		racers.Go(func() { errs[i] = t.Create(ctx, t.contested, []byte{byte(i)}) })
	}
	racers.Wait()
	got, err := t.Get(ctx, t.contested, trialLimit)
	for i, outcome := range errs {
		switch {
		case outcome != nil && !errors.Is(outcome, ErrExists):
			return outcome
		case outcome == nil && err == nil && !bytes.Equal(got, []byte{byte(i)}):
			return errOverwrites
		}
	}
	return err
}

func (t *trial) replace(ctx context.Context) error {
	const replaced = "replaced"
	tag, err := t.Put(ctx, t.key, []byte(replaced))
	if err != nil {
		return err
	}
	t.tag = tag
	return t.holds(ctx, t.key, replaced)
}

func (t *trial) stat(ctx context.Context) error {
	info, err := t.Stat(ctx, t.key)
	if err == nil && t.tag != "" && info.Tag != t.tag {
		return errors.New("the object's tag is not the one that its write returned; check for a cache before the store")
	}
	return err
}

func (t *trial) list(ctx context.Context) error {
	found, err := t.List(ctx, t.dir)
	if err == nil && !slices.ContainsFunc(found, func(o Info) bool { return o.Key == t.key }) {
		return errors.New("a new object is not listed; use a store whose listings are consistent")
	}
	return err
}

func (t *trial) delete(ctx context.Context) error {
	if err := t.Delete(ctx, t.key); err != nil {
		return err
	}
	return t.lacks(ctx, t.key)
}

// cleanUp runs after an interruption too. Its errors are either findings
// already, or the lack of a permission that only a purge needs.
func (t *trial) cleanUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if t.Delete(ctx, t.key) == nil && t.Delete(ctx, t.contested) == nil {
		_ = t.DropOld(ctx, t.dir)
	}
}

func (t *trial) holds(ctx context.Context, key, want string) error {
	got, err := t.Get(ctx, key, trialLimit)
	if err == nil && string(got) != want {
		return errors.New("the object does not hold what was stored; check for a cache before the store")
	}
	return err
}

func (t *trial) lacks(ctx context.Context, key string) error {
	switch _, err := t.Get(ctx, key, trialLimit); {
	case errors.Is(err, ErrNotFound):
		return nil
	case err == nil, errors.Is(err, ErrTooLarge):
		return errors.New("the store returned an object that should not exist; check endpoint, and for a cache before the store")
	default:
		return err
	}
}
