package runner

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"skillclaw/platform/process"
	"skillclaw/proxy/session"
)

var errOutOfTurns = errors.New("out of turns")

// An ending is how the agent's process ended.
type ending struct {
	err     error // nil, a process.ExitError, ErrTimeout, errOutOfTurns, or why it could not run or go on
	started time.Time
	took    time.Duration
	stderr  string
}

// output is the file that has the agent's standard output.
func (s *stage) output() string { return filepath.Join(s.private, "output") }

func (s *stage) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.sandbox
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// try runs a program where the agent will run.
func (s *stage) try(ctx context.Context, program string, args ...string) error {
	return process.Run(ctx, s.command(program, args...), s.hidden...)
}

// perform runs the agent to its end, or to a limit.
func (s *stage) perform(ctx context.Context, a agent, args []string) ending {
	for name, value := range s.env {
		s.noteSecrets(value, secretName().MatchString(name))
	}
	stdout, err := os.Create(s.output())
	if err != nil {
		return ending{err: err}
	}
	defer stdout.Close()
	var stderr process.Output
	cmd := s.command(s.program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.prompt), stdout, &stderr

	ctx, stop := context.WithCancelCause(ctx)
	var counter sync.WaitGroup
	defer counter.Wait()
	defer stop(nil)
	if s.MaxTurns > 0 && !a.countsTurns {
		counter.Go(func() { s.countTurns(ctx, a, stop) })
	}
	started := time.Now()
	if err = process.Run(ctx, cmd, s.hidden...); err != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	return ending{err, started, time.Since(started), stderr.String()}
}

// countTurns stops an agent once the tools of its last allowed turn have answered. A model takes longer than one look to reply.
func (s *stage) countTurns(ctx context.Context, a agent, stop func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(200 * time.Millisecond):
		}
		if threads := a.read(s).threads; len(threads) > 0 && toolTurns(session.Fold(threads[0])) >= s.MaxTurns {
			stop(errOutOfTurns)
		}
	}
}

func toolTurns(turns []session.Turn) (n int) {
	for _, t := range turns {
		if len(t.Calls) > 0 && !t.Waiting() {
			n++
		}
	}
	return n
}
