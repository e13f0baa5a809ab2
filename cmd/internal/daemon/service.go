package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillclaw/syncd"
)

// What `status` says of a daemon that the system runs.
const (
	Starting = "starting"
	Serving  = "serving"
)

const longestRetry = 15 * time.Second

// StartService does what `start` does. If it can't serve the targets the daemon ends; any other failure
// leaves them served, and is a problem in `status`, since nobody is there to read an error.
func (d *Daemon) StartService(targets, newcomers []Target) error {
	d.service.Store(Starting)
	err := d.Mount(d.quitting, targets)
	if errors.Is(err, context.Canceled) || errors.Is(err, syncd.ErrStopped) {
		return nil
	} else if err != nil {
		d.quit(errAsked)
		return err
	}
	d.welcome(newcomers)
	d.tryStart()
	d.service.Store(Serving)
	// At login, the port may be busy for a moment.
	for wait := time.Second; d.startErr.Load() != nil; wait = min(2*wait, longestRetry) {
		select {
		case <-d.quitting.Done():
			return nil
		case <-time.After(wait):
		}
		if d.startErr.Load() != nil { // or a command has done it meanwhile
			d.tryStart()
		}
	}
	return nil
}

// welcome serves each new folder by itself, so that one which can't be had costs no other.
func (d *Daemon) welcome(newcomers []Target) {
	for _, t := range newcomers {
		sharers := slices.DeleteFunc(slices.Clone(newcomers), func(o Target) bool { return o.Path != t.Path })
		if err := d.Mount(d.quitting, sharers); err != nil {
			d.mu.Lock()
			d.lost[t.Path] = err
			d.mu.Unlock()
		}
	}
}

// tryStart names no folder, or a later try would bring back one that was unmounted.
func (d *Daemon) tryStart() {
	_, err := d.start(d.quitting, Startup{})
	if err == nil || d.quitting.Err() != nil {
		return
	}
	if last := d.startErr.Swap(&err); last == nil || (*last).Error() != err.Error() {
		d.log.Error("only the folders are served", "error", err)
	}
}
