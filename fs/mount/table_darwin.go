package mount

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// dataVolume holds /Users, and the table may name a path by either.
const dataVolume = "/System/Volumes/Data"

// listings returns the SkillClaw mounts that match, topmost first. With MNT_NOWAIT, no mount is asked anything.
func listings(match func(listing) bool) (found []listing) {
	n, _ := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	table := make([]unix.Statfs_t, max(n, 0)+8) // more may be mounted meanwhile
	n, _ = unix.Getfsstat(table, unix.MNT_NOWAIT)
	for i := range min(n, len(table)) {
		source, connection, _ := strings.Cut(unix.ByteSliceToString(table[i].Mntfromname[:]), ".")
		l := listing{strings.TrimPrefix(unix.ByteSliceToString(table[i].Mntonname[:]), dataVolume), source, connection}
		if strings.HasPrefix(source, fsName+":") && match(l) {
			found = append(found, l)
		}
	}
	slices.Reverse(found)
	return found
}

// dead reports whether the daemon is gone. macFUSE makes up a stat and a statfs for a dead mount's root, but no lookup.
func (l listing) dead() bool {
	var st unix.Stat_t
	err := unix.Lstat(path.Join(l.path, reportDir), &st)
	return errors.Is(err, unix.ENXIO) || errors.Is(err, unix.ENOTCONN)
}

// detach unmounts, however busy the mount is.
func (l listing) detach() error {
	if !l.listed() {
		return nil
	}
	if err := forceUnmount(l.path); l.listed() {
		return err
	}
	return nil
}

// forceUnmount waits for the daemon's answers, so another process does it.
func forceUnmount(dir string) error {
	if out, err := exec.Command("/sbin/umount", "-f", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("unmount %s: %w: %s", dir, err, bytes.TrimSpace(out))
	}
	return nil
}

func owner(pid string) string { return "the SkillClaw daemon with pid " + pid }

// abort has nothing to do: macFUSE fails every request once the daemon's device is closed.
func (listing) abort() {}
