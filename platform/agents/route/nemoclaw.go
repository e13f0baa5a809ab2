package route

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"skillclaw/platform/agents/settings"
	"skillclaw/platform/web"
)

var nemoclaw = agent{
	name:   "nemoclaw",
	locate: inHome("config.json", settings.JSON),
	target: nemoclawTarget, route: nemoclawRoute,
	unroute: func(d *draft) { d.fail(errNoWayBack) }, // nobody noted the route that it had
}

var errNoWayBack = errors.New("OpenShell has no provider to go back to; choose one with `openshell inference set`")

// A gateway is OpenShell's, which sends on the requests of NemoClaw's sandbox, and the route that it had.
type gateway struct {
	Program                  string
	Provider, Model, Timeout string
}

func nemoclawTarget(d *draft) endpoint {
	g, err := findGateway()
	if err != nil {
		d.fail(err)
		return endpoint{}
	}
	return endpoint{provider: g.Provider}
}

func nemoclawRoute(d *draft) {
	if !d.Exposed {
		d.refuse("its gateway runs in a container, which can't reach loopback; set proxy.api_key, and proxy.host to an address that it can reach")
		return
	}
	g, err := findGateway()
	switch {
	case err != nil:
		d.fail(err)
	case g.Provider == "" || g.Model == "" || g.Provider == name:
		d.fail(errNoWayBack)
	default:
		d.gateway = &g
	}
}

func findGateway() (gateway, error) {
	program, err := exec.LookPath("openshell")
	if err != nil {
		return gateway{}, errors.New("openshell is not on the PATH; install NemoClaw, or add it there")
	}
	return gateway{Program: program}.current()
}

var (
	colour     = regexp.MustCompile("\x1b\\[[0-9;]*m")
	routeField = regexp.MustCompile(`(?m)^\s*(Provider|Model|Timeout):\s*(\S+)`)
)

func (g gateway) current() (gateway, error) {
	out, err := g.run(nil, "inference", "get")
	out, _, _ = strings.Cut(colour.ReplaceAllString(out, ""), "System inference")
	fields := map[string]string{}
	for _, m := range routeField.FindAllStringSubmatch(out, -1) {
		fields[m[1]] = m[2]
	}
	return gateway{g.Program, fields["Provider"], fields["Model"], strings.TrimSuffix(fields["Timeout"], "s")}, err
}

// take routes the gateway to the proxy. A nil gateway has nothing to do.
func (g *gateway) take(p Proxy) error {
	if g == nil {
		return nil
	}
	base, err := url.Parse(p.v1())
	if err != nil {
		return err
	}
	if web.IsLoopback(base.Hostname()) {
		base.Host = "host.openshell.internal:" + base.Port()
	}
	// The key goes by the environment, since anyone can read a command line.
	env := []string{"OPENAI_API_KEY=" + p.Key}
	flags := []string{"--credential", "OPENAI_API_KEY", "--config", "OPENAI_BASE_URL=" + base.String()}
	if _, err := g.run(env, append([]string{"provider", "create", "--name", name, "--type", "openai"}, flags...)...); err != nil {
		if _, again := g.run(env, append([]string{"provider", "update", name}, flags...)...); again != nil {
			return err
		}
	}
	return g.choose(name, p.Model)
}

// giveBack restores the route, unless the user has chosen another.
func (g *gateway) giveBack() error {
	if g == nil || !exists(g.Program) {
		return nil
	}
	now, err := g.current()
	if err == nil && now.Provider == name {
		err = g.choose(g.Provider, g.Model)
	}
	if err == nil {
		_, _ = g.run(nil, "provider", "delete", name) // it may never have been made
	}
	return err
}

func (g gateway) choose(provider, model string) error {
	args := []string{"inference", "set", "--no-verify", "--provider", provider, "--model", model}
	if g.Timeout != "" {
		args = append(args, "--timeout", g.Timeout)
	}
	_, err := g.run(nil, args...)
	return err
}

// run has a deadline of its own, since a daemon releases agents after its context has ended.
func (g gateway) run(env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, g.Program, args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), env...), time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("openshell %s %s: %w: %s; check `openshell status`", args[0], args[1], err, strings.TrimSpace(string(out)))
	}
	return string(out), nil
}
