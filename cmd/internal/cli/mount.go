package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/cmd/internal/spaces"
	"skillclaw/platform/config"
)

func mountCommand() *cobra.Command {
	var names []string
	var plain, background bool
	cmd := &cobra.Command{
		Use:   "mount [DIR...]",
		Short: "Show the library in agents' skills folders, and keep it in sync",
		Long: `Show the library in agents' skills folders, and keep it in sync.

The skills that a folder holds join the library. With no DIR or --agent, the
folders are the configured ones, else those of the agents found, else
~/.skillclaw/skills. A daemon that is already running takes the folders on.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			home, cfg, targets, err := chooseTargets(args, names)
			if err != nil {
				return err
			}
			if targets = withMode(targets, cfg.Mount.Mode); plain {
				targets = withMode(targets, "plain")
			}
			if background && !running() {
				if err := spawn(home); err != nil {
					return err
				}
			}
			if background {
				return mountAndReport(cmd.Context(), daemon.Dial, &cfg, targets)
			}
			return foreground(cmd.Context(), daemon.Options{Home: home, Config: &cfg, Resident: true}, targets)
		},
	}
	cmd.Flags().StringArrayVar(&names, "agent", nil, "serve the folder of the agent `NAME`: hermes, codex or claude")
	cmd.Flags().BoolVar(&plain, "plain", false, "watch the folders without mounting over them")
	cmd.Flags().BoolVarP(&background, "daemon", "d", false, "go on in the background once the folders are served")
	return cmd
}

func withMode(targets []daemon.Target, mode string) []daemon.Target {
	for i := range targets {
		targets[i].Mode = mode
	}
	return targets
}

func mountAndReport(ctx context.Context, dial control.Dialer, cfg *config.Config, targets []daemon.Target) error {
	stop := showProgress(ctx, dial)
	_, err := daemon.Mount.Call(ctx, dial, targets)
	stop()
	if err != nil {
		return err
	}
	s, err := daemon.Report.Call(ctx, dial, control.None{})
	if err != nil {
		return err
	}
	var out strings.Builder
	printSummary(&out, s)
	if note := waiting(s); note != "" {
		fmt.Fprintf(&out, "\n%s\n", strings.TrimSpace(note))
	}
	if group, _ := spaces.Group(cfg); s.Group != group.String() {
		fmt.Fprintln(&out, "\nThe sharing keys have changed. They apply after `skillclaw stop` and `skillclaw mount`.")
	}
	_, err = fmt.Print(printable(out.String()))
	return err
}

// foreground serves the targets in this process until it is stopped, unless a daemon is there to take them.
func foreground(ctx context.Context, opts daemon.Options, targets []daemon.Target) error {
	d, err := claim(ctx, opts)
	if err != nil {
		return err
	}
	if d == nil {
		return mountAndReport(ctx, daemon.Dial, opts.Config, targets)
	}
	refuseSuspension()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var mountErr error
	err = d.Serve(ctx, func() {
		if mountErr = mountAndReport(ctx, d.Local(), opts.Config, targets); ctx.Err() != nil {
			mountErr = nil // interrupted, which is how it is meant to end
		} else if mountErr != nil {
			cancel()
		} else {
			fmt.Println("\nSyncing. Ctrl-C stops it and leaves the skills in their folders.")
		}
	})
	return errors.Join(mountErr, err, d.Close())
}

func unmountCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unmount [DIR...]",
		Short: "Stop serving folders, or all of them, and leave the skills in them",
		RunE: func(cmd *cobra.Command, args []string) error {
			dirs, err := absolute(args)
			if err != nil {
				return err
			}
			if _, err := enter(); err != nil {
				return err
			}
			resident := running()
			left, err := call(cmd.Context(), library, daemon.Unmount, dirs)
			if err != nil || left > 0 || !resident {
				return err
			}
			return daemon.AwaitExit(cmd.Context())
		},
	}
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon, and leave the skills in their folders", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := enter(); err != nil {
				return err
			}
			if !running() {
				_, err := call(cmd.Context(), library, daemon.Report, control.None{}) // which clears any dead mount
				return report(err, "SkillClaw is not running.")
			}
			if _, err := daemon.Stop.Call(cmd.Context(), daemon.Dial, control.None{}); err != nil {
				return err
			}
			return daemon.AwaitExit(cmd.Context())
		},
	}
}
