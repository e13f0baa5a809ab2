package daemon

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skillclaw/cmd/internal/control"
	"skillclaw/evolve/dedupe"
	"skillclaw/platform/config"
	"skillclaw/platform/durable"
	"skillclaw/syncd"
)

// Dedupe takes whether to fold the exact groups.
const Dedupe control.Method[bool, []Duplicates] = "dedupe"

// Duplicates is a group of them, and what became of it.
type Duplicates struct {
	Kind       dedupe.Kind       `json:"kind"`
	Skills     []string          `json:"skills"`
	Similarity float64           `json:"similarity"`
	Kept       string            `json:"kept,omitempty"`
	Folded     []string          `json:"folded,omitempty"`
	Left       map[string]string `json:"left,omitempty"` // by name, why it was not folded
}

func (d *Daemon) dedupe(ctx context.Context, apply bool) ([]Duplicates, error) {
	engine := d.engine.Load()
	library, err := engine.Snapshot(ctx, syncd.Revision{})
	if err != nil {
		return nil, err
	}
	groups, err := dedupe.Find(ctx, library)
	if err != nil {
		return nil, err
	}
	report, gone := []Duplicates{}, map[string]bool{}
	for _, g := range groups { // the exact ones are first
		found := Duplicates{Kind: g.Kind, Similarity: g.Similarity}
		for _, s := range g.Skills {
			if !gone[s.Name] {
				found.Skills = append(found.Skills, s.Name)
			}
		}
		if apply && g.Kind == dedupe.Exact {
			result, err := engine.Fold(ctx, g.Skills, true)
			if err != nil {
				return nil, err
			}
			found.Kept, found.Folded, found.Left = result.Into, result.Folded, result.Left
			for _, name := range result.Folded {
				gone[name] = true
			}
		}
		report = append(report, found)
	}
	return report, nil
}

const (
	foldEvery = 24 * time.Hour
	// foldCheck also keeps the work away from the start. A day's timer would seldom fire on a laptop.
	foldCheck = 15 * time.Minute
	foldStamp = "folded" // a file in the home, as old as the last pass
)

// foldDaily folds the exact copies that have settled.
func (d *Daemon) foldDaily(ctx context.Context) {
	var done syncd.Revision
	stamp := filepath.Join(d.opts.Home, foldStamp)
	for tick := time.Tick(foldCheck); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < foldEvery {
			continue
		}
		cfg, err := config.Load(d.opts.Home) // a no must count without a restart
		if err != nil || !cfg.Skills.AutoFold {
			continue
		}
		done, err = d.foldSettled(ctx, done)
		if err = errors.Join(err, durable.WriteFile(stamp, nil, 0o600)); err != nil && ctx.Err() == nil {
			d.log.Warn("exact copies could not be folded", "error", err)
		}
	}
}

// foldSettled has nothing to do at the revision that is done. It returns the next such, or zero if work is left.
func (d *Daemon) foldSettled(ctx context.Context, done syncd.Revision) (syncd.Revision, error) {
	engine := d.engine.Load()
	library, err := engine.Snapshot(ctx, done)
	if err != nil {
		return syncd.Revision{}, err
	}
	groups, err := dedupe.FindExact(ctx, library)
	if err != nil {
		return syncd.Revision{}, err
	}
	done = library.Revision
	for _, g := range groups {
		result, err := engine.Fold(ctx, g.Skills, false)
		if err != nil {
			return syncd.Revision{}, err
		}
		if len(result.Folded) > 0 {
			d.log.Info("folded exact copies", "skills", result.Folded, "into", result.Into)
		}
		if slices.Contains(slices.Collect(maps.Values(result.Left)), syncd.LeftFresh) {
			done = syncd.Revision{}
		}
	}
	return done, nil
}
