package cli

import (
	"context"
	"errors"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/platform/config"
)

// runService is the daemon as the system runs it. It takes the place of one that was started by hand.
func runService(ctx context.Context, _ string, _ []string) error {
	home, cfg, targets, err := chooseTargets(nil, nil)
	if err != nil {
		return err
	}
	var d *daemon.Daemon
	for d == nil {
		if d, err = claim(ctx, daemon.Options{Home: home, Config: &cfg, Resident: true}); err != nil {
			return err
		} else if d == nil {
			_, _ = daemon.Stop.Call(ctx, daemon.Dial, control.None{}) // it may be ending anyway
			if err := daemon.AwaitExit(ctx); err != nil {
				return err
			}
		}
	}
	newcomers := d.Newcomers(withMode(targets, cfg.Mount.Mode))
	targets = serviceTargets(d, &cfg, targets)
	started := make(chan error, 1)
	err = d.Serve(ctx, func() { go func() { started <- d.StartService(targets, newcomers) }() }) // so that commands are answered meanwhile
	if err == nil {
		err = <-started
	}
	return errors.Join(err, d.Close())
}

// serviceTargets prefers the folders that were last served to the default ones, since `mount` and `unmount` have chosen them.
func serviceTargets(d *daemon.Daemon, cfg *config.Config, defaults []daemon.Target) []daemon.Target {
	if len(cfg.Mount.Folders) > 0 {
		return withMode(defaults, cfg.Mount.Mode)
	}
	switch last, ever := d.Resume(); {
	case !ever:
		return withMode(defaults, cfg.Mount.Mode)
	case cfg.Mount.Mode != "auto":
		return withMode(last, cfg.Mount.Mode)
	default:
		return last
	}
}
