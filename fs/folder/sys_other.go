//go:build !linux

package folder

import (
	"errors"
	"os"
)

// underneath returns "": these systems have no path to a directory that a mount covers.
func underneath(*os.File) string { return "" }

func syncAll(*os.File) error { return errors.ErrUnsupported }
