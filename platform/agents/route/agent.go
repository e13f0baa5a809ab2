package route

import (
	"fmt"
	"strings"

	"skillclaw/platform/agents"
)

// An agent is how one kind of agent is pointed at the proxy. Only route is required.
type agent struct {
	name string
	// route makes the proxy, with its provider, the default.
	route func(*draft)
	// relay does so without a provider: the agent keeps its own login and models.
	relay func(*draft)
	// offer adds the proxy as a provider, and usage says how to choose it.
	offer func(*draft)
	usage func(Proxy) string
	// restart is the command that restarts the agent's service.
	restart string
}

func all() []*agent { return []*agent{&claude} }

func named(name string) (*agent, error) {
	var names []string
	for _, a := range all() {
		if a.name == name {
			return a, nil
		}
		names = append(names, a.name)
	}
	return nil, fmt.Errorf("unknown agent %q; use one of %s", name, strings.Join(names, ", "))
}

// dir is where the agent's settings are, by this process's environment.
func (a *agent) dir() string {
	known, _ := agents.Named(a.name) // a test holds the two lists equal
	return known.Home()
}

func (a *agent) routeDraft(dir string, p Proxy) *draft {
	d := &draft{Proxy: p, dir: dir}
	switch {
	case p.Model != "":
		a.route(d)
	case a.relay != nil:
		a.relay(d)
	default:
		d.refuse("it can't use the proxy with its own login; %s", addProvider)
	}
	return d
}

func (a *agent) offerDraft(dir string, p Proxy) *draft {
	d := &draft{Proxy: p, dir: dir}
	switch {
	case a.offer == nil:
		d.refuse("it has no list of providers; `skillclaw config claw_type %s` makes the proxy its default while SkillClaw runs", a.name)
	case p.Model == "":
		d.refuse("the proxy has no model to offer; %s", addProvider)
	default:
		a.offer(d)
	}
	return d
}
