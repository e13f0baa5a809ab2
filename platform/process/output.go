package process

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
)

// Output keeps the start and the end of what is written to it. The zero value is ready, for any number of writers.
type Output struct {
	Limit int // bytes kept in all; 64 KiB if zero

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (o *Output) half() int { return cmp.Or(o.Limit, 64<<10) / 2 }

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	room := min(o.half()-len(o.head), len(p))
	o.head = append(o.head, p[:room]...)
	o.tail = append(o.tail, p[room:]...)
	o.tail = o.tail[max(0, len(o.tail)-o.half()):]
	return len(p), nil
}

// String is valid UTF-8, and says how much is left out of the middle.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	gap := ""
	if lost := o.total - int64(len(o.head)+len(o.tail)); lost > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", lost)
	}
	return strings.ToValidUTF8(string(o.head)+gap+string(o.tail), "\uFFFD")
}
