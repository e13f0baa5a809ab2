package cache

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// Release gives back the memory that reading has mapped in. The pages stay in
// the system's file cache, so this costs the next reader little.
func (c *Cache) Release() {
	_ = c.db.View(func(tx *bolt.Tx) error {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, c.db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
		return nil
	})
}
