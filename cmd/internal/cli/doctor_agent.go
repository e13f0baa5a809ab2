package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/platform/agents"
	"skillclaw/platform/agents/route"
	"skillclaw/platform/config"
)

func agentNames() (names []string) {
	for _, a := range agents.All() {
		names = append(names, a.Name)
	}
	return names
}

func knownAgents(names []string) error {
	for _, name := range names {
		if err := route.Known(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkup) agent(ctx context.Context, home string, cfg *config.Config, name string, s daemon.Status) {
	a, err := agents.Named(name)
	if err == nil && !a.Installed() {
		err = fmt.Errorf("%s does not exist; install %s and run it once, or take it out of claw_type", short(a.Home()), name)
	}
	if err != nil {
		c.add(name, "it is installed", "", err)
		return
	}
	c.add(name, "it is installed", short(a.Home()), nil)
	c.routing(ctx, home, cfg, name)
	if folder := a.Folder(); folder != "" {
		mode, err := servedMode(folder, name, s)
		c.add(name, "its skills folder is served", short(folder)+", "+mode, err)
	}
}

func (c *checkup) routing(ctx context.Context, home string, cfg *config.Config, name string) {
	proxy := route.For(cfg)
	state, err := route.Open(home).Inspect(name, proxy)
	if !c.add(name, "its settings can be read", short(state.File), err) {
		return
	}
	target := cmp.Or(state.Target, "its built-in default")
	switch {
	case state.Proxy != "":
		c.add(name, "it points at the proxy", target, nil)
		if err = state.Ping(ctx); err != nil {
			err = fmt.Errorf("%w; run `skillclaw start`, or `skillclaw restore %s` to work without it", err, name)
		}
		c.add(name, "the proxy answers", "", err)
	case state.Routed:
		c.add(name, "it points at the proxy", "", fmt.Errorf("it points at %s now; run `skillclaw stop` and `skillclaw start`", target))
	case slices.Contains(cfg.ClawType, name):
		c.add(name, "`skillclaw start` can route it", "it points at "+target+" now", errors.Unwrap(route.CanRoute(name, proxy)))
	default:
		c.add(name, "it does not use the proxy by default", "it points at "+target, nil)
	}
	if state.Offered {
		c.add(name, "the proxy is among its providers", route.Usage(name, proxy), nil)
	}
	for _, override := range state.Overrides {
		c.add(name, "nothing overrides our settings", "", errors.New(override))
	}
	if state.Proxy != "" && len(state.Overrides) == 0 {
		c.add(name, "nothing overrides our settings", "", nil)
	}
}

func servedMode(folder, agent string, s daemon.Status) (string, error) {
	resolved, _ := filepath.EvalSymlinks(folder)
	for _, f := range s.Folders {
		if s.Running && (f.Path == folder || f.Path == resolved) {
			return f.Mode, nil
		}
	}
	return "", fmt.Errorf("%s is not; run `skillclaw mount --daemon --agent %s`", short(folder), agent)
}
