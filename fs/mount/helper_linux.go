package mount

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

type op int

const (
	opGuard   op = iota // unmount this when the daemon dies
	opWriters           // which of these are open for writing?
	opTouch             // raise an event on each of these
	opWarm              // read these, in the background
)

type request struct {
	Op    op
	Mount string
	Paths []string
}

type reply struct{ Paths []string }

// Helper is the daemon's side of the child process that enters mounts for it,
// and unmounts them if it dies. The child starts with the first mount, and again if it is killed.
type Helper struct {
	log *slog.Logger

	mu      sync.Mutex
	child   *child
	guarded []string
	closed  bool
}

type child struct {
	input  io.Closer
	send   *gob.Encoder
	answer *gob.Decoder
	exited chan struct{}
}

// NewHelper returns a Helper whose child is yet to be started.
func NewHelper(log *slog.Logger) *Helper { return &Helper{log: log} }

// Close ends the child, which unmounts whatever is still mounted.
func (h *Helper) Close() {
	h.mu.Lock()
	c := h.child
	h.child, h.closed = nil, true
	h.mu.Unlock()
	if c != nil {
		_ = c.input.Close()
		<-c.exited
	}
}

func (h *Helper) call(req request) ([]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.start(); err != nil {
		return nil, fmt.Errorf("start the mount's helper: %w", err)
	}
	if req.Op == opGuard && !slices.Contains(h.guarded, req.Mount) {
		h.guarded = append(h.guarded, req.Mount)
	}
	return h.child.call(req)
}

func (c *child) call(req request) ([]string, error) {
	var r reply
	err := c.send.Encode(req)
	if err == nil {
		err = c.answer.Decode(&r)
	}
	if err != nil {
		return nil, fmt.Errorf("the mount's helper does not answer: %w", err)
	}
	return r.Paths, nil
}

func (h *Helper) start() error {
	if h.closed {
		return os.ErrClosed
	}
	if h.child != nil {
		return nil
	}
	// The child has a session of its own, and the process name "exe", so that
	// neither a signal to the daemon's group nor a pkill of its name takes both.
	cmd := exec.Command("/proc/self/exe", HelperCommand)
	cmd.Args[0], cmd.Dir, cmd.Stderr = fsName, "/", os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: daemonDied}
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	c := &child{input, gob.NewEncoder(input), gob.NewDecoder(output), make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the signal is sent when the thread that started the child ends
		err := cmd.Start()
		started <- err
		if err == nil {
			err = cmd.Wait()
			close(c.exited)
			h.restart(err)
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	h.child = c
	for _, path := range h.guarded {
		if _, err := c.call(request{Op: opGuard, Mount: path}); err != nil {
			return err
		}
	}
	return nil
}

func (h *Helper) restart(cause error) {
	time.Sleep(100 * time.Millisecond) // a child that dies at once must not spin
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.child = nil
		h.log.Warn("the mount's helper ended and is restarted", "cause", cause, "error", h.start())
	}
}
