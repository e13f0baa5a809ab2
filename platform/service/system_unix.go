//go:build unix

package service

import "context"

// supervise has nothing to do, since the system stops a service by a signal.
func supervise(ctx context.Context, _ string, work func(context.Context) error) error {
	return work(ctx)
}

// admit has nothing to do, since any user may have a service.
func admit(_, _ string) error { return nil }
