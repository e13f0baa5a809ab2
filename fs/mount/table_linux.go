package mount

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
)

const fsType = "fuse." + fsName

var tableEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// listings returns the SkillClaw mounts that match, topmost first.
func listings(match func(listing) bool) (found []listing) {
	table, _ := os.ReadFile("/proc/self/mountinfo") // without /proc nothing is ever mounted
	for line := range strings.Lines(string(table)) {
		// id parent major:minor root path options… - type source options
		mount, system, _ := strings.Cut(line, " - ")
		left, right := strings.Fields(mount), strings.Fields(system)
		if len(left) > 4 && len(right) > 1 && right[0] == fsType {
			_, connection, _ := strings.Cut(left[2], ":")
			if l := (listing{tableEscapes.Replace(left[4]), right[1], connection}); match(l) {
				found = append(found, l)
			}
		}
	}
	slices.Reverse(found)
	return found
}

// dead reports whether the daemon is gone. A dead mount still answers stat from the kernel's cache; statfs always asks the daemon.
func (l listing) dead() bool {
	var st unix.Statfs_t
	err := unix.Statfs(l.path, &st)
	return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED)
}

// detach unmounts, however busy the mount is.
func (l listing) detach() error {
	if !l.listed() || unix.Unmount(l.path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) == nil {
		return nil
	}
	var errs []error
	// The PATH comes last, since a search of it may lead into a mount.
	for _, program := range []string{"/bin/fusermount3", "/bin/fusermount", "fusermount3", "fusermount"} {
		out, err := exec.Command(program, "-u", "-z", "--", l.path).CombinedOutput()
		if !l.listed() {
			return nil
		}
		errs = append(errs, fmt.Errorf("%w: %s", err, bytes.TrimSpace(out)))
	}
	return fmt.Errorf("unmount %s: %w", l.path, errs[0])
}

func owner(pid string) string { return folder.Owner(pid) }

// abort fails every request to a dead daemon's mount. A thread of the daemon
// that was telling the kernel of a change may be waiting for one, and the
// daemon can't finish dying until that thread does.
func (l listing) abort() {
	if os.WriteFile("/sys/fs/fuse/connections/"+l.connection+"/abort", []byte("1"), 0) != nil {
		_ = unix.Unmount(l.path, unix.MNT_FORCE|unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	}
}
