//go:build unix

package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// order is what a supervisor is to run. It comes by a pipe, because the command can read the supervisor's arguments.
type order struct {
	Path      string // empty to only try the hiding
	Args, Env []string
	Hidden    []string
}

// report is how it went.
type report struct {
	Status    syscall.WaitStatus
	Stopped   bool // before the command ended
	NotHidden bool
	Failure   string
}

// supervise runs one order, until the command ends or the pipe that the order came by closes.
func supervise() {
	for fd := 3; fd <= 5; fd++ { // the orders, the report and alive
		syscall.CloseOnExec(fd)
	}
	orders := os.NewFile(3, "orders")
	var o order
	if gob.NewDecoder(orders).Decode(&o) != nil {
		return
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		_, _ = io.Copy(io.Discard, orders)
		stop <- syscall.SIGHUP
	}()
	_ = gob.NewEncoder(os.NewFile(4, "report")).Encode(o.carryOut(stop)) // the parent may be dead
}

func (o order) carryOut(stop <-chan os.Signal) (r report) {
	if len(o.Hidden) > 0 && hide(o.Hidden) != nil {
		return report{NotHidden: true}
	}
	if o.Path == "" {
		return r
	}
	attr := &syscall.ProcAttr{Env: o.Env, Files: []uintptr{0, 1, 2}}
	offspring, err := adopt(attr)
	if err != nil {
		return report{Failure: fmt.Sprintf("supervising %s: %v", o.Path, err)}
	}
	pid, err := syscall.ForkExec(o.Path, o.Args, attr)
	if err != nil {
		return report{Failure: fmt.Sprintf("starting %s: %v", o.Path, err)}
	}
	ended, childless := make(chan syscall.WaitStatus, 1), make(chan struct{})
	go reap(pid, ended, childless)
	select {
	case r.Status = <-ended:
	case <-stop:
		r.Stopped = true
	}

	_ = syscall.Kill(-pid, syscall.SIGKILL) // most of them at one stroke
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		left := offspring()
		for _, pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		select {
		case <-childless:
			if len(left) == 0 {
				return r
			}
		default:
		}
		if time.Now().After(deadline) {
			return report{Failure: fmt.Sprintf("%s left processes that can't be killed: %v", o.Path, left)}
		}
	}
}

// reap collects every child, adopted ones too, and tells when the command has ended and when none is left.
func reap(command int, ended chan<- syscall.WaitStatus, childless chan<- struct{}) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == command {
			ended <- status
			command = 0
		} else if errors.Is(err, syscall.ECHILD) {
			close(childless)
			return
		}
	}
}
