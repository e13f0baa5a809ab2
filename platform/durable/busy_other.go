//go:build !windows

package durable

// Busy reports whether err is the refusal of a file that another program has open. Only Windows refuses so.
func Busy(error) bool { return false }

// Retry calls try, which no other program can get in the way of on these systems.
func Retry(try func() error) error { return try() }
