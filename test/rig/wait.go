//go:build linux

package rig

import (
	"testing"
	"time"
)

// Patience is how long Eventually waits. It is far more than anything needs,
// so that a busy computer fails no test.
const Patience = 30 * time.Second

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil, or ends the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Within(t, Patience, check)
}

// Within is Eventually with a deadline of the caller's choice.
func Within(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	if err := poll(limit, check); err != nil {
		t.Fatalf("after %v: %v", limit, err)
	}
}

// Consistently ends the test if check fails at any time in the period. Where
// Machine.Sync can serve as a barrier, it is the quicker and surer way.
func Consistently(t testing.TB, period time.Duration, check func() error) {
	t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		Check(t, check())
	}
}

func poll(limit time.Duration, check func() error) error {
	end := time.Now().Add(limit)
	// Back off, since some checks start a process.
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if err := check(); err == nil || time.Now().After(end) {
			return err
		}
		time.Sleep(pause)
	}
}
