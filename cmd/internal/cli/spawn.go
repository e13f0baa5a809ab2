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

	"skillclaw/cmd/internal/daemon"
	"skillclaw/platform/config"
)

// daemonCommand is what spawn starts. It prints one line: empty once it listens, or else its error.
func daemonCommand() *cobra.Command {
	return &cobra.Command{
		Use: "daemon", Hidden: true, Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := runDaemon(cmd.Context(), func() { fmt.Println() })
			if err != nil {
				fmt.Println(strings.ReplaceAll(err.Error(), "\n", "; "))
			}
			return err
		},
	}
}

func runDaemon(ctx context.Context, ready func()) error {
	home, err := enter()
	if err != nil {
		return err
	}
	cfg, err := config.Load(home)
	if err != nil {
		return err
	}
	d, err := claim(ctx, daemon.Options{Home: home, Config: &cfg, Resident: true})
	if err != nil {
		return err
	}
	if d == nil { // another won the race to start
		ready()
		return nil
	}
	return errors.Join(d.Serve(ctx, ready), d.Close())
}

// spawn starts a daemon in the background and waits until it listens.
func spawn(home string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(daemon.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("in %s: %w", home, err)
	}
	defer log.Close()
	cmd := exec.Command(self, "daemon")
	cmd.Stderr, cmd.SysProcAttr = log, detached()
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
		return fmt.Errorf("the daemon ended as it started (%w); see `skillclaw logs`", cmd.Wait())
	}
	return nil
}
