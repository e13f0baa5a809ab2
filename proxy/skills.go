package proxy

import (
	"bytes"
	"net/http"

	"skillclaw/proxy/session"
)

// addSkills puts in a request what its session is to have, and returns that.
func (p *Proxy) addSkills(r *http.Request, e endpoint, to *upstream, b *body) session.Offer {
	if !e.completes || b.unreadable != nil {
		return session.Offer{}
	}
	injection := p.opts.Injector.For(r, b.request, !to.withKey)
	if injection == nil {
		return session.Offer{}
	}
	data := b.decoded
	if b.plain && len(b.parts) > 1 { // its model has been replaced
		data = bytes.Join(b.parts, nil)
	}
	parts := injection.Into(e.protocol, data)
	if parts == nil {
		return session.Offer{}
	}
	b.parts, b.plain = parts, true
	return injection.Offer
}
