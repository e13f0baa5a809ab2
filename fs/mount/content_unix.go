//go:build linux || darwin

package mount

import (
	"runtime/debug"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"skillclaw/fs/skill"
)

const (
	// holdTime is how long a file's bytes stay in memory after a read, since no close is reported.
	holdTime = 3 * time.Second
	// bulky is the size from which memory goes back to the system at once.
	bulky = 4 << 20
)

// content is the bytes of a virtual file, which the kernel asks for piece by piece.
type content struct {
	text []byte // if they are not a blob

	mu   sync.Mutex
	held []byte
	idle *time.Timer
}

// read answers one request. It may wait for the disk, so the tree's lock is not held.
func (c *content) read(blobs skill.Blobs, hash skill.Hash, in *fuse.ReadIn) (fuse.ReadResult, fuse.Status) {
	data, err := c.load(blobs, hash, int(in.Size))
	if err != nil {
		return nil, fuse.EIO
	}
	data = data[min(in.Offset, uint64(len(data))):]
	return fuse.ReadResultData(data[:min(int(in.Size), len(data))]), fuse.OK
}

// load returns all the bytes, and holds on to them if they are more than one piece.
func (c *content) load(blobs skill.Blobs, hash skill.Hash, piece int) ([]byte, error) {
	if c.text != nil {
		return c.text, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		c.idle.Reset(holdTime)
		return c.held, nil
	}
	data, err := blobs.Blob(hash)
	if err == nil && len(data) > piece {
		c.held, c.idle = data, time.AfterFunc(holdTime, c.release)
	}
	return data, err
}

func (c *content) release() {
	c.mu.Lock()
	size := len(c.held)
	if c.held != nil {
		c.idle.Stop()
		c.held, c.idle = nil, nil
	}
	c.mu.Unlock()
	if size >= bulky {
		go debug.FreeOSMemory()
	}
}
