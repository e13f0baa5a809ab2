package cache

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// Release unmaps the pages. They stay in the system's file cache, so this costs the next reader little.
func (d *boltDatabase) Release() {
	d.mu.RLock()
	defer d.mu.RUnlock()
	_ = d.db.View(func(tx *bolt.Tx) error {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, d.db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
		return nil
	})
}
