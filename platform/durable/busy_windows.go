package durable

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"
)

// patience outlasts a virus scanner's look at a file. An editor may hold one for hours, so callers must cope with failure too.
const patience = 2 * time.Second

// Busy reports whether err is the refusal of a file that another program has open.
func Busy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_USER_MAPPED_FILE)
}

// Retry calls try again for a moment while another program may have its file open.
// Access is also denied to a rename over an open file, and to a file that is being deleted.
func Retry(try func() error) error {
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try()
		if !Busy(err) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) || time.Since(start) > patience {
			return err
		}
		time.Sleep(pause)
	}
}
