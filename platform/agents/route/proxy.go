package route

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"

	"skillclaw/platform/config"
)

const (
	// name is what the proxy is called among an agent's providers.
	name = "skillclaw"
	// placeholder is the key of a proxy that needs none. Most agents insist on one.
	placeholder = "skillclaw"
	// keyHeader carries the proxy's key beside an agent's own login.
	keyHeader = "X-SkillClaw-Key"
)

// Proxy is what an agent must know to use the proxy.
type Proxy struct {
	URL string // without /v1
	Key string
	// Model is the served name, or "" if there is no provider and an agent keeps its own login.
	Model string
	// Upstreams are where such a login then goes.
	Upstreams config.Upstreams
}

// For returns the proxy that cfg describes.
func For(cfg *config.Config) Proxy {
	key := cfg.Proxy.APIKey.Reveal()
	host := cfg.Proxy.Host
	// Without a key the proxy listens on loopback, whatever its host.
	if host == "" || net.ParseIP(host).IsUnspecified() || key == "" && !isLoopback(host) {
		host = "127.0.0.1"
	}
	p := Proxy{
		URL:       "http://" + net.JoinHostPort(host, strconv.Itoa(cfg.Proxy.Port)),
		Key:       cmp.Or(key, placeholder),
		Upstreams: cfg.Proxy.Upstreams,
	}
	if cfg.LLM.APIBase != "" || cfg.LLM.Provider != "" && cfg.LLM.Provider != "custom" {
		p.Model = cfg.Proxy.ServedModelName
	}
	return p
}

func (p Proxy) v1() string { return p.URL + "/v1" }

// guarded reports whether the proxy has a real key, which every request needs.
func (p Proxy) guarded() bool { return p.Key != "" && p.Key != placeholder }

// isAt reports whether an agent's base URL leads to p.
func (p Proxy) isAt(base string) bool {
	ours, err := url.Parse(p.URL)
	theirs, theirErr := url.Parse(base)
	if err != nil || theirErr != nil || base == "" {
		return false
	}
	return ours.Host == theirs.Host || ours.Port() == theirs.Port() && isLoopback(ours.Hostname()) && isLoopback(theirs.Hostname())
}

// wasAt reports whether a base URL and key lead to p, or to a SkillClaw that ran here on another port.
func (p Proxy) wasAt(base, key string) bool {
	u, err := url.Parse(base)
	return p.isAt(base) || err == nil && isLoopback(u.Hostname()) && p.isKey(key)
}

func (p Proxy) isKey(key string) bool { return key == placeholder || key != "" && key == p.Key }

// isModel reports whether only the proxy knows a model by this name.
func (p Proxy) isModel(model string) bool {
	return model == "skillclaw-model" || model != "" && model == p.Model
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func sameURL(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

// shown returns a URL without the parts that may hold a credential.
func shown(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "a malformed URL"
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
