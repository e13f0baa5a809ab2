package cache

import (
	"os"
	"path/filepath"
)

// DerivedDir is the folder for what is worked out from the contents of the cache in dir, such as a search index.
// It is removed whenever content is erased, and when the database is new and so can't tell what the folder holds.
func DerivedDir(dir string) string { return filepath.Join(dir, "derived") }

func removeDerived(dir string) error { return os.RemoveAll(DerivedDir(dir)) }
