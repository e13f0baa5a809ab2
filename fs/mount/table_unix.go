//go:build linux || darwin

package mount

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"skillclaw/fs/folder"
)

const fsName = "skillclaw"

// newSource returns how the mount table is to show this process's mounts. A pid alone is used again.
func newSource() string { return fmt.Sprintf("%s:%d:%.6s", fsName, os.Getpid(), rand.Text()) }

// listing is a SkillClaw mount in the system's table. Its path changes if a parent is renamed.
type listing struct {
	path       string
	source     string
	connection string // tells one daemon's mounts apart; on Linux, its name under /sys/fs/fuse/connections
}

func (l listing) listed() bool { return len(listings(func(o listing) bool { return o == l })) > 0 }

// Reclaim clears a dead mount from path, as a crash with its helper leaves
// one. It fails, naming the owner, if the mount there is alive.
func Reclaim(path string) error {
	for _, l := range listings(func(l listing) bool { return l.path == path }) {
		if !l.dead() && l.listed() {
			pid, _, _ := strings.Cut(strings.TrimPrefix(l.source, fsName+":"), ":")
			return fmt.Errorf("%s: %w", path, folder.Taken(owner(pid)))
		}
		if err := l.detach(); err != nil {
			return err
		}
	}
	return nil
}
