package route

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/platform/web"
)

const (
	// name is what the proxy is called among an agent's providers.
	name = "skillclaw"
	// Placeholder is the key of a proxy that needs none. Most agents insist on one.
	Placeholder = "skillclaw"
	// KeyHeader carries the proxy's key beside an agent's own login.
	KeyHeader = "X-SkillClaw-Key"
)

// Proxy is what an agent must know to use the proxy.
type Proxy struct {
	URL string // without /v1
	Key string
	// Model is the served name, or "" if there is no provider and an agent keeps its own login.
	Model string
	// Upstreams are where such a login then goes.
	Upstreams config.Upstreams
	// Exposed is set if it listens beyond loopback, where containers can reach it.
	Exposed bool
}

// For returns the proxy that cfg describes.
func For(cfg *config.Config) Proxy {
	key := cfg.Proxy.APIKey.Reveal()
	host := cfg.Proxy.Host
	exposed := key != "" && host != "" && !web.IsLoopback(host) // without a key it listens on loopback, whatever its host
	if net.ParseIP(host).IsUnspecified() || !exposed && !web.IsLoopback(host) {
		host = "127.0.0.1"
	}
	p := Proxy{
		URL:       "http://" + net.JoinHostPort(host, strconv.Itoa(cfg.Proxy.Port)),
		Key:       cmp.Or(key, Placeholder),
		Upstreams: cfg.Proxy.Upstreams,
		Exposed:   exposed,
	}
	if _, err := llm.Open(cfg.LLM, cfg.OpenRouter, nil); !errors.Is(err, llm.ErrNoProvider) {
		p.Model = cfg.Proxy.ServedModelName
	}
	return p
}

func (p Proxy) v1() string { return p.URL + "/v1" }

// guarded reports whether the proxy has a real key, which every request needs.
func (p Proxy) guarded() bool { return p.Key != "" && p.Key != Placeholder }

// isAt reports whether an agent's base URL leads to p.
func (p Proxy) isAt(base string) bool {
	ours, err := url.Parse(p.URL)
	theirs, theirErr := url.Parse(base)
	if err != nil || theirErr != nil || base == "" {
		return false
	}
	return ours.Host == theirs.Host || ours.Port() == theirs.Port() && web.IsLoopback(ours.Hostname()) && web.IsLoopback(theirs.Hostname())
}

// left reports whether a SkillClaw set an endpoint. The address alone does not tell: SGLang has the same default port.
func (p Proxy) left(e endpoint) bool {
	u, err := url.Parse(e.url)
	return e.provider == name || p.isAt(e.url) && e.key == p.Key || err == nil && web.IsLoopback(u.Hostname()) && e.key == Placeholder
}

// isModel reports whether only the proxy knows a model by this name.
func (p Proxy) isModel(model string) bool {
	return strings.HasPrefix(model, name+"/") || model == "skillclaw-model" || model != "" && model == p.Model
}

func sameURL(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// shown returns a URL without the parts that may hold a credential.
func shown(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "a malformed URL"
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
