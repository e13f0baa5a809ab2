//go:build linux || darwin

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
	"sync"
	"time"
)

type op int

const (
	opGuard   op = iota // unmount all that has this source when the daemon dies
	opWriters           // which of these are open for writing?
	opTouch             // raise an event on each of these
	opWarm              // read these, in the background
)

type request struct {
	Op    op
	Mount string
	Paths []string
	Dirs  []string // for opWarm to list, without going into them
}

type reply struct{ Paths []string }

// Helper is the daemon's side of the child process that enters mounts for it,
// and unmounts them if it dies. The child starts with the first mount, and again if it is killed.
type Helper struct {
	log    *slog.Logger
	source string // of this daemon's mounts, in the mount table

	mu     sync.Mutex
	child  *child
	closed bool
}

type child struct {
	cmd    *exec.Cmd
	input  io.Closer
	send   *gob.Encoder
	answer *gob.Decoder
	exited chan struct{}
}

// NewHelper returns a Helper whose child is yet to be started.
func NewHelper(log *slog.Logger) *Helper { return &Helper{log: log, source: newSource()} }

// Close ends the child, which unmounts whatever is still mounted.
func (h *Helper) Close() {
	h.mu.Lock()
	c := h.child
	h.child, h.closed = nil, true
	h.mu.Unlock()
	if c != nil {
		defer c.deadline().Stop()
		_ = c.input.Close()
		<-c.exited
	}
}

// tell is call for a request whose reply says nothing.
func (h *Helper) tell(req request) error {
	_, err := h.call(req)
	return err
}

func (h *Helper) call(req request) ([]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.start(); err != nil {
		return nil, fmt.Errorf("start the mount's helper: %w", err)
	}
	return h.child.call(req)
}

// deadline kills a child that is stopped or stuck, unless the timer is stopped first.
func (c *child) deadline() *time.Timer {
	return time.AfterFunc(10*time.Second, func() { _ = c.cmd.Process.Kill() })
}

func (c *child) call(req request) ([]string, error) {
	defer c.deadline().Stop()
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
	program, attr, err := childProcess()
	if err != nil {
		return err
	}
	// The child has a session and a name of its own, so that
	// neither a signal to the daemon's group nor a pkill of its name takes both.
	cmd := exec.Command(program, HelperCommand)
	cmd.Args[0], cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "mount-watchdog", "/", os.Stderr, attr
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	c := &child{cmd, input, gob.NewEncoder(input), gob.NewDecoder(output), make(chan struct{})}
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
	_, err = c.call(request{Op: opGuard, Mount: h.source})
	return err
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
