package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"skillclaw/syncd/store"
)

const (
	maxTries   = 5
	firstPause = 50 * time.Millisecond // it doubles, so the pauses add up to about a second

	throttledPause = 500 * time.Millisecond // R2 takes one write a second to each key
)

// call sends a request until the answer is final, and gives up once nothing has moved for s.Patience.
// The AWS SDK's retryer can't do this job: it is finished before the body is read, and OSS needs one too.
func (s *Store) call(ctx context.Context, verb, subject string, request func(context.Context) error) error {
	ctx, stop := watch(ctx, s.Patience)
	defer stop()
	err := retry(ctx, time.Now().Add(s.Patience/2), request)
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case err == nil, errors.Is(err, store.ErrExists), errors.Is(err, store.ErrTooLarge):
		return err
	case refused && refusal.Missing():
		return store.ErrNotFound
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		err = explain(err)
	}
	return fmt.Errorf("%s %q in %s: %w", verb, subject, s.name, err)
}

// retry starts no try after the deadline, so that slow failures don't add up.
func retry(ctx context.Context, deadline time.Time, request func(context.Context) error) error {
	for try, pause := 1, firstPause; ; try, pause = try+1, 2*pause {
		err := request(ctx)
		if err == nil || !passing(err) || try == maxTries || time.Now().After(deadline) {
			return err
		}
		if r, ok := errors.AsType[*Refusal](err); ok && r.Status == http.StatusTooManyRequests {
			pause = max(pause, throttledPause)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// passing reports whether another try may end otherwise.
func passing(err error) bool {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.passing()
	}
	_, permanent := errors.AsType[Permanent](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !permanent && !untrusted && !errors.Is(err, store.ErrExists) && !errors.Is(err, store.ErrTooLarge)
}
