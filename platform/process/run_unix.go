//go:build unix

package process

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

var errNotHidden = errors.New("paths can't be hidden here")

func run(ctx context.Context, cmd *exec.Cmd, hidden []string) error {
	if len(hidden) > 0 {
		if err := delegate(ctx, cmd, hidden); !errors.Is(err, errNotHidden) {
			return err
		}
	}
	return delegate(ctx, cmd, nil)
}

// delegate has a supervisor run cmd. With errNotHidden, the command has not started and its input is unread.
func delegate(ctx context.Context, cmd *exec.Cmd, hidden []string) error {
	if len(hidden) > 0 && cmd.Stdin != nil {
		// A supervisor that fails would take some of the input with it, so one without input goes first.
		if err := delegate(ctx, &exec.Cmd{}, hidden); err != nil {
			return err
		}
	}
	supervisor, err := helper(supervisorName)
	if err != nil {
		return err
	}
	life, err := alive()
	if err != nil {
		return err
	}
	orders, err := newPipe()
	if err != nil {
		return err
	}
	defer orders.close()
	reports, err := newPipe()
	if err != nil {
		return err
	}
	defer reports.close()

	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = cmd.Stdin, cmd.Stdout, cmd.Stderr
	supervisor.Dir = cmd.Dir // ours may be a hidden one, which /proc would lead to
	supervisor.ExtraFiles = []*os.File{orders.read, reports.write, life.write}
	supervisor.WaitDelay = patience
	if len(hidden) > 0 {
		ownMounts(supervisor.SysProcAttr)
	}
	if err := supervisor.Start(); err != nil {
		if len(hidden) > 0 {
			return errNotHidden
		}
		return fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	orders.read.Close()
	reports.write.Close()
	defer context.AfterFunc(ctx, func() { orders.write.Close() })()

	// If either fails, there is no report.
	_ = gob.NewEncoder(orders.write).Encode(order{cmd.Path, cmd.Args, cmd.Environ(), hidden})
	var got report
	lost := gob.NewDecoder(reports.read).Decode(&got)
	if lost != nil {
		_ = syscall.Kill(-supervisor.Process.Pid, syscall.SIGKILL) // what is left of its group
	}
	streams := supervisor.Wait()

	switch {
	case got.NotHidden:
		return errNotHidden
	case got.Failure != "":
		return errors.New(got.Failure)
	case got.Stopped || lost != nil:
		if err := ctx.Err(); err != nil {
			return err
		}
		return fmt.Errorf("the supervisor of %s was killed", cmd.Path)
	case got.Status.Signaled():
		return &ExitError{Code: -1, Signal: got.Status.Signal().String()}
	case got.Status.ExitStatus() != 0:
		return &ExitError{Code: got.Status.ExitStatus()}
	}
	return streams
}

func (p pipe) close() {
	p.read.Close()
	p.write.Close()
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func mine(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
