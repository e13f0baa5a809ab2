package capture

import (
	"sync"
	"time"
)

const (
	mostBacklog = 64 << 20 // bytes
	jobSize     = 128      // what a job holds apart from its data
	// gatherFor saves waking the recorder for each chunk of a stream, which would cost the proxy more than all the rest.
	gatherFor = 5 * time.Millisecond
)

// backlog is the proxy's work for the recorder.
type backlog struct {
	due *time.Timer

	mu     sync.Mutex
	jobs   []func()
	bytes  int
	missed int // jobs that found no room
}

// add keeps a job that holds some bytes, if there is room. One that holds none always has it.
func (b *backlog) add(size int, job func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size > 0 && b.bytes > mostBacklog {
		b.missed++
		return false
	}
	if len(b.jobs) == 0 {
		b.due.Reset(gatherFor)
	}
	b.jobs, b.bytes = append(b.jobs, job), b.bytes+size+jobSize
	return true
}

// take empties the backlog.
func (b *backlog) take() (jobs []func(), missed int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	jobs, missed = b.jobs, b.missed
	b.jobs, b.bytes, b.missed = nil, 0, 0
	return jobs, missed
}
