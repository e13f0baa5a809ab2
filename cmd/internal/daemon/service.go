package daemon

import (
	"context"
	"errors"

	"skillclaw/syncd"
)

// What `status` says of a daemon that the system runs.
const (
	Starting = "starting"
	Serving  = "serving"
)

// StartService does what `start` does. If it can't serve the folders the daemon ends; any other failure
// leaves them served, and is a problem in `status`, since nobody is there to read an error.
func (d *Daemon) StartService(targets []Target) error {
	d.service.Store(Starting)
	err := d.Mount(d.quitting, targets)
	if errors.Is(err, context.Canceled) || errors.Is(err, syncd.ErrStopped) {
		return nil
	} else if err != nil {
		d.quit(errAsked)
		return err
	}
	if _, err := d.start(d.quitting, Startup{Targets: targets}); err != nil && d.quitting.Err() == nil {
		d.log.Error("only the folders are served", "error", err)
		d.startErr.Store(&err)
	}
	d.service.Store(Serving)
	return nil
}
