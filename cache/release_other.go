//go:build !linux

package cache

// Release does nothing here: the system trims mapped pages by itself.
func (*boltDatabase) Release() {}
