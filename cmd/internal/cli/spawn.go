package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/cmd/internal/resident"
	"skillclaw/platform/config"
)

// daemonCommand is what spawn starts. It prints one line: empty once it listens, or else its error.
func daemonCommand() *cobra.Command {
	return &cobra.Command{
		Use: "daemon [LOG-FILE...]", Hidden: true,
		RunE: func(cmd *cobra.Command, logFiles []string) error {
			err := runDaemon(cmd.Context(), logFiles, func() { fmt.Println() })
			if err != nil {
				fmt.Println(strings.ReplaceAll(err.Error(), "\n", "; "))
			}
			return err
		},
	}
}

func runDaemon(ctx context.Context, logFiles []string, ready func()) error {
	home, err := enter()
	if err != nil {
		return err
	}
	cfg, err := config.Load(home)
	if err != nil {
		return err
	}
	d, err := claim(ctx, daemon.Options{Home: home, Config: &cfg, Resident: true, LogFiles: logFiles})
	if err != nil {
		return err
	}
	if d == nil { // another won the race to start
		ready()
		return nil
	}
	return errors.Join(d.Serve(ctx, ready), d.Close())
}

func watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use: daemon.WatchdogCommand, Hidden: true, Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return daemon.RunWatchdog() },
	}
}

// launch gives work to a daemon: the one that runs, a new one in the background, or this process until it is stopped.
func launch(ctx context.Context, opts daemon.Options, background bool, work func(context.Context, control.Dialer) error) error {
	if background {
		if !running() {
			if err := spawn(opts.Home, opts.LogFiles...); err != nil {
				return err
			}
		}
		return work(ctx, daemon.Dial)
	}
	d, err := claim(ctx, opts)
	if err != nil {
		return err
	}
	if d == nil {
		return work(ctx, daemon.Dial)
	}
	refuseSuspension()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var workErr error
	err = d.Serve(ctx, func() {
		if workErr = work(ctx, d.Local()); ctx.Err() != nil {
			workErr = nil // interrupted, which is how it is meant to end
		} else if workErr != nil {
			cancel()
		} else {
			fmt.Println("\nSyncing. Ctrl-C stops it and leaves the skills in their folders.")
		}
	})
	return errors.Join(workErr, err, d.Close())
}

// spawn starts a daemon in the background and waits until it listens.
func spawn(home string, logFiles ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := resident.Crashes(home)
	if err != nil {
		return fmt.Errorf("in %s: %w", home, err)
	}
	defer log.Close()
	cmd := exec.Command(self, append([]string{"daemon"}, logFiles...)...)
	cmd.Stderr, cmd.SysProcAttr = log, daemon.Detached()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	switch line = strings.TrimSpace(line); {
	case line != "":
		_ = cmd.Wait()
		return errors.New(line)
	case err != nil:
		return fmt.Errorf("the daemon ended as it started (%w); see `skillclaw logs` and %s", cmd.Wait(), log.Name())
	}
	return nil
}
