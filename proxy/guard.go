package proxy

import (
	"net/http"
	"slices"

	"skillclaw/platform/agents/route"
	"skillclaw/platform/web"
)

const healthPath = "/healthz"

// loginHeaders are those that carry a client's credentials.
var loginHeaders = []string{"Authorization", "X-Api-Key", "Api-Key"}

// refusal returns the status and the reason for a request that must not spend the user's key, or 0.
func (p *Proxy) refusal(r *http.Request) (status int, reason string) {
	if web.FromPage(r) {
		return http.StatusForbidden, "SkillClaw does not answer web pages"
	}
	if p.opts.Key == "" {
		if !web.FromHere(r) {
			return http.StatusForbidden, "without proxy.api_key, SkillClaw answers only this machine, as 127.0.0.1 or localhost"
		}
		return 0, ""
	}
	hasKey := func(name string) bool { return p.isKey(web.Credential(r.Header, name)) }
	if r.URL.Path != healthPath && !hasKey(route.KeyHeader) && !slices.ContainsFunc(loginHeaders, hasKey) {
		return http.StatusUnauthorized, "give proxy.api_key as the API key, or in the header " + route.KeyHeader
	}
	return 0, ""
}

func (p *Proxy) isKey(value string) bool { return web.SameKey(value, p.opts.Key) }
