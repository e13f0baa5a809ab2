//go:build bench && linux

package bench

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

// BenchmarkScan times an agent's scan of a mounted folder, against an identical
// one that isn't mounted. Only the daemon warms the mount. Some agents look one
// level deep, and others walk every folder.
func BenchmarkScan(b *testing.B) {
	b.Run("flat", func(b *testing.B) { benchmarkScan(b, scanFlat) })
	b.Run("walk", func(b *testing.B) { benchmarkScan(b, scanWalk) })
}

// A scan reads each SKILL.md under root, and returns how many there were.
type scan func(root string) (int, error)

func benchmarkScan(b *testing.B, run scan) {
	const skills, pairs = 10_000, 15
	rig.NeedFUSE(b)
	m := rig.NewMachine(b, "alice", "claude")
	unmounted := m.Home.Mkdir(".native/skills") // as deep as the other, since lookups cost by depth
	writeLibrary(m.Claude, skills)
	writeLibrary(unmounted, skills)
	m.MustRun("config", "mount.max_listed", "0")
	m.Mount(rig.FUSE)
	unix.Sync()

	timeScan := func(dir rig.Dir) float64 {
		return timed(func() {
			if n, err := run(dir.Path); err != nil || n < skills {
				b.Fatalf("read %d of %d skills in %s: %v", n, skills, dir.Path, err)
			}
		})
	}
	timeScan(unmounted) // a cold baseline would flatter the first pair
	awaitIdle(b)

	var mounted, native [pairs]float64
	for i := range pairs {
		if i%2 == 0 {
			mounted[i], native[i] = timeScan(m.Claude), timeScan(unmounted)
		} else {
			native[i], mounted[i] = timeScan(unmounted), timeScan(m.Claude)
		}
	}
	report(b, "first", "ms", mounted[0], native[0])
	report(b, "median", "ms", median(mounted[:]), median(native[:]))
}

func scanFlat(root string) (int, error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return 0, err
	}
	n := 0
	for _, entry := range entries {
		if !entry.IsDir() || entry.Name()[0] == '.' {
			continue
		}
		if err := statAndRead(filepath.Join(root, entry.Name(), "SKILL.md")); err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

func scanWalk(root string) (int, error) {
	n := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "SKILL.md" {
			return err
		}
		n++
		return statAndRead(path)
	})
	return n, err
}

// statAndRead uses bare system calls: those that package os adds would pad both sides and shrink the ratio.
func statAndRead(path string) error {
	var stat unix.Stat_t
	if err := uninterrupted(func() error { return unix.Stat(path, &stat) }); err != nil {
		return err
	}
	var fd int
	if err := uninterrupted(func() (err error) {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		return err
	}); err != nil {
		return err
	}
	var buffer [2 * skillSize]byte
	err := uninterrupted(func() error {
		for {
			if n, err := unix.Read(fd, buffer[:]); n <= 0 {
				return err
			}
		}
	})
	return errors.Join(err, unix.Close(fd))
}

// uninterrupted retries a call that Go's preemption signal cut short, as it can on FUSE.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
