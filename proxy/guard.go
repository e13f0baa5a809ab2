package proxy

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"skillclaw/platform/agents/route"
)

const healthPath = "/healthz"

// loginHeaders are those that carry a client's credentials.
var loginHeaders = []string{"Authorization", "X-Api-Key", "Api-Key"}

func credential(h http.Header, name string) string {
	value := strings.TrimSpace(h.Get(name))
	if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return value
}

// refusal returns the status and the reason for a request that must not spend the user's key, or 0.
func (p *Proxy) refusal(r *http.Request) (status int, reason string) {
	// Node's fetch sends Sec-Fetch-Mode too, but only a browser sends these.
	if site := r.Header.Get("Sec-Fetch-Site"); r.Header["Origin"] != nil || site != "" && site != "none" {
		return http.StatusForbidden, "SkillClaw does not answer web pages"
	}
	if p.opts.Key == "" {
		// A page whose own name was made to resolve to this machine sends that name.
		peer, _, _ := net.SplitHostPort(r.RemoteAddr)
		if !IsLoopback(peer) || !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			return http.StatusForbidden, "without proxy.api_key, SkillClaw answers only this machine, as 127.0.0.1 or localhost"
		}
		return 0, ""
	}
	hasKey := func(name string) bool { return p.isKey(credential(r.Header, name)) }
	if r.URL.Path != healthPath && !hasKey(route.KeyHeader) && !slices.ContainsFunc(loginHeaders, hasKey) {
		return http.StatusUnauthorized, "give proxy.api_key as the API key, or in the header " + route.KeyHeader
	}
	return 0, ""
}

func (p *Proxy) isKey(value string) bool {
	return subtle.ConstantTimeCompare([]byte(value), []byte(p.opts.Key)) == 1
}

// IsLoopback reports whether a host is this machine, by a name that nobody else controls.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
