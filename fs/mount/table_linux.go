package mount

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
)

const (
	fsName = "skillclaw"
	fsType = "fuse." + fsName
)

// sourceOf is how the mount table shows which daemon serves a mount.
func sourceOf(pid int) string { return fsName + ":" + strconv.Itoa(pid) }

// mounted is one of our mounts in the system's table.
type mounted struct {
	pid        int
	connection string // its name under /sys/fs/fuse/connections
}

var tableEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// lookUp returns our topmost mount at path, if there is one.
func lookUp(path string) (m mounted, found bool, err error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(table)) {
		// id parent major:minor root path options… - type source options
		mount, system, _ := strings.Cut(line, " - ")
		left, right := strings.Fields(mount), strings.Fields(system)
		if len(left) > 4 && len(right) > 1 && right[0] == fsType && tableEscapes.Replace(left[4]) == path {
			m.pid, _ = strconv.Atoi(strings.TrimPrefix(right[1], fsName+":"))
			_, m.connection, _ = strings.Cut(left[2], ":")
			found = true
		}
	}
	return m, found, err
}

// Reclaim clears a dead mount from path, as a crash with its helper leaves
// one. It fails, naming the owner, if the mount there is alive.
func Reclaim(path string) error {
	m, found, err := lookUp(path)
	if !found {
		return unlessMissing(err)
	}
	// A dead mount still answers stat from the kernel's cache; statfs always asks the daemon.
	var st unix.Statfs_t
	if err := unix.Statfs(path, &st); !errors.Is(err, unix.ENOTCONN) && !errors.Is(err, unix.ECONNABORTED) {
		if _, found, _ := lookUp(path); !found {
			return nil // its helper has just cleared it
		}
		return fmt.Errorf("%s: %w", path, folder.Taken(folder.Owner(strconv.Itoa(m.pid))))
	}
	return detach(path, m.pid)
}

func unlessMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// detach unmounts what the given daemon has mounted at path, however busy it is.
func detach(path string, pid int) error {
	ours := func() bool {
		m, found, _ := lookUp(path)
		return found && m.pid == pid
	}
	if !ours() || unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) == nil {
		return nil
	}
	var errs []error
	for _, program := range []string{"fusermount3", "/bin/fusermount3", "fusermount", "/bin/fusermount"} { // as go-fuse looks
		out, err := exec.Command(program, "-u", "-z", "--", path).CombinedOutput()
		if !ours() {
			return nil
		}
		errs = append(errs, fmt.Errorf("%w: %s", err, bytes.TrimSpace(out)))
	}
	return fmt.Errorf("unmount %s: %w", path, errs[0])
}

// abort fails every request to a dead daemon's mount. A thread of the daemon
// that was telling the kernel of a change may be waiting for one, and the mount
// stays frozen until that thread ends.
func abort(path string, pid int) {
	if m, found, _ := lookUp(path); found && m.pid == pid {
		if os.WriteFile("/sys/fs/fuse/connections/"+m.connection+"/abort", []byte("1"), 0) != nil {
			_ = unix.Unmount(path, unix.MNT_FORCE|unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		}
	}
}
