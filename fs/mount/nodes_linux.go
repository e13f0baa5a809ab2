//go:build !portablemount

package mount

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// handleFlags open any inode, whatever its kind and mode.
const handleFlags = unix.O_PATH

// openPath opens a real file without following any link, so that nothing outside the folder can be reached.
func (t *tree) openPath(p string, flags int) (int, error) {
	for {
		fd, err := unix.Openat2(t.dir, p, &unix.OpenHow{
			Flags:   uint64(flags | unix.O_CLOEXEC | unix.O_NOFOLLOW),
			Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
		})
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// displace runs a change that may take a node's name away, and keeps its inode within reach if it does.
func (t *tree) displace(n *node, change func() error) error {
	if n == nil {
		return change()
	}
	fd, _, openErr := t.handle(n)
	err := change()
	if t.current(n) {
		if openErr == nil {
			_ = unix.Close(fd)
		}
		return err
	}
	t.detach(n)
	if openErr == nil {
		n.kept = int32(fd)
	}
	return err
}

// procPath names the inode behind a descriptor, for calls that take only a path.
func procPath(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }

// reopen opens the inode behind an O_PATH descriptor. The kernel checked the
// caller's rights when it opened the file, and they outlast a change of mode:
// cp and git write to files that they have created read-only.
func reopen(handle int, mode uint32, flags int) (int, error) {
	name := procPath(handle)
	fd, err := unix.Open(name, flags|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EACCES) && unix.Chmod(name, mode&0o7777|0o600) == nil {
		fd, err = unix.Open(name, flags|unix.O_CLOEXEC, 0)
		_ = unix.Chmod(name, mode&0o7777)
	}
	return fd, err
}
