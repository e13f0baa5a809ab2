//go:build !windows

package durable

// keepAccess does nothing where a mode says who may read.
func keepAccess(_, _ string) error { return nil }
