//go:build !linux

package folder

import (
	"errors"
	"os"
)

// underneath returns the path itself: nothing is mounted on these systems.
func underneath(_ *os.File, path string) string { return path }

// HasWriter can't tell on these systems, so a save is known by quiet alone.
func HasWriter(*os.File) bool { return false }

func place(root *os.Root, from, to string) error { return placeByCheck(root, from, to) }

func swap(root *os.Root, temp, name string, _ func(string) bool) error {
	return root.Rename(temp, name)
}

func syncAll(*os.File) error { return errors.ErrUnsupported }
