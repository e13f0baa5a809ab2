package daemon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"skillclaw/cmd/internal/control"
	"skillclaw/evolve/validation"
	"skillclaw/platform/config"
	"skillclaw/syncd"
)

// The calls behind the `validation` commands.
const (
	Validate         control.Method[bool, Validated]  = "validate" // takes whether to do so though it is off, busy or past its quota
	ValidationStatus control.Method[none, Validation] = "validation-status"
)

// Validation is what `validation status --json` prints.
type Validation struct {
	Enabled bool `json:"enabled"`
	Idle    bool `json:"idle"`
	validation.Standing
}

// Validated is what came of one look at the jobs.
type Validated struct {
	Results []validation.Result `json:"results"`
	Reason  string              `json:"reason,omitempty"` // why there are none
}

func (d *Daemon) validator(cfg *config.Config) (validation.Validator, error) {
	spaces := d.spaces()
	if len(spaces) == 1 {
		return validation.Validator{}, syncd.ErrNotSharing
	}
	return validation.Validator{
		Board: validation.Board{Store: spaces[1].Store, Prefix: spaces[1].Prefix}, User: d.setup.Load().options.Author,
		QuotaFile: filepath.Join(d.opts.Home, "validated.json"), PerDay: cfg.Validation.MaxJobsPerDay, Concurrency: cfg.Validation.MaxConcurrency,
	}, nil
}

func (d *Daemon) isIdle(ctx context.Context, cfg *config.Config) bool {
	busy, err := d.engine.Load().LastBusy(ctx)
	return err == nil && time.Since(busy) >= time.Duration(cfg.Validation.IdleAfterSeconds)*time.Second
}

func (d *Daemon) validationStatus(ctx context.Context, _ none) (out Validation, _ error) {
	cfg, err := config.Load(d.opts.Home)
	if err != nil {
		return out, err
	}
	v, err := d.validator(&cfg)
	if err == nil {
		out.Standing, err = v.Standing(ctx)
	}
	out.Enabled, out.Idle = cfg.Validation.Enabled, d.isIdle(ctx, &cfg)
	return out, err
}

func (d *Daemon) validateNow(ctx context.Context, forced bool) (Validated, error) {
	cfg, err := config.Load(d.opts.Home)
	if err != nil {
		return Validated{}, err
	}
	return d.validate(ctx, &cfg, forced)
}

func (d *Daemon) validate(ctx context.Context, cfg *config.Config, forced bool) (Validated, error) {
	out := Validated{Results: []validation.Result{}}
	v, err := d.validator(cfg)
	switch {
	case err != nil:
		return out, err
	case !forced && !cfg.Validation.Enabled:
		out.Reason = "validation.enabled is false"
	case !forced && !d.isIdle(ctx, cfg):
		out.Reason = fmt.Sprintf("an agent was at work in the last %d s", cfg.Validation.IdleAfterSeconds)
	case !forced && v.Spent():
		out.Reason = "validation.max_jobs_per_day is reached"
	}
	if out.Reason != "" {
		return out, nil
	}
	model, err := d.models.evolving(cfg)
	if err != nil {
		return out, err
	}
	err = d.evolver.validating.take(ctx, func() (err error) {
		out.Results, err = v.Run(ctx, model, forced)
		return err
	})
	return out, err
}

func (d *Daemon) validateForever(ctx context.Context) {
	said := ""
	d.repeat(ctx, func(cfg *config.Config) int { return cfg.Validation.PollIntervalSeconds }, func(cfg *config.Config) {
		out, err := d.validate(ctx, cfg, false)
		for _, r := range out.Results {
			d.log.Info("validated", "job", r.Job, "decision", r.Decision, "reason", r.Reason)
		}
		if err != nil && !errors.Is(err, syncd.ErrNotSharing) && ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			d.log.Warn("a job was not validated", "error", err)
		}
	})
}
