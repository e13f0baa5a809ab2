package route

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// State is how an agent stands towards the proxy.
type State struct {
	File   string // its main settings
	Target string // its provider or base URL, fit to show; "" for its built-in default
	// Proxy is the URL of the proxy that Target leads to, or "" if it leads elsewhere.
	Proxy           string
	Routed, Offered bool
	// Overrides says what takes requests past the proxy all the same, each with its remedy.
	Overrides []string

	key string // if Proxy is this home's
}

// Inspect reads an agent's settings as this process's environment finds them. An error means that they can't be read.
func (r *Routes) Inspect(agent string, p Proxy) (State, error) {
	a, err := named(agent)
	if err != nil {
		return State{}, err
	}
	j, err := r.read()
	if err != nil {
		return State{}, err
	}
	routed, offered := j.routed.entries[agent], j.offered.entries[agent]
	if e := cmp.Or(routed, offered); e != nil {
		p = e.Proxy // which may be on another port than the configured one
	}
	d := newDraft(a.place(), p)
	to := a.target(d)
	s := State{File: d.Main.Path, Target: cmp.Or(shown(to.url), to.provider), Routed: routed != nil, Offered: offered != nil}
	switch {
	case p.isAt(to.url) || to.url == "" && to.provider == name:
		s.Proxy, s.key = p.URL, p.Key
	case p.left(to):
		s.Proxy = origin(to.url)
	}
	if routed != nil && routed.Place.Main != d.Main {
		d.note("%s was changed, but in this environment it reads %s; stop SkillClaw and start it from here", routed.Place.Main.Path, d.Main.Path)
	}
	if s.Proxy != "" && a.overrides != nil {
		a.overrides(d)
	}
	s.Overrides = d.notes
	return s, d.err
}

// Ping checks that a SkillClaw proxy answers where the agent points.
func (s State) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Proxy+"/healthz", nil)
	if err != nil {
		return err
	}
	req.Header.Set(KeyHeader, s.key)
	// A bare transport follows no redirect and uses no HTTP proxy, so the key goes nowhere else.
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("/healthz answers %s", resp.Status)
	}
	var health struct{ OK bool }
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&health) != nil || !health.OK {
		return errors.New("another program has the port")
	}
	return nil
}
