// Package web is what SkillClaw's servers share: telling who calls, and calling one another.
package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host is this machine, by a name that nobody else controls.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// FromPage reports whether a web page made a request. Node's fetch sends Sec-Fetch-Mode too, but only a browser sends these.
func FromPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return r.Header["Origin"] != nil || site != "" && site != "none"
}

// FromHere reports whether a request is from this machine, and for it. A page whose own name was made to resolve here sends that name.
func FromHere(r *http.Request) bool {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	return IsLoopback(peer) && IsLoopback((&url.URL{Host: r.Host}).Hostname())
}

// Credential returns the key in a header, which may be a bearer token.
func Credential(h http.Header, name string) string {
	value := strings.TrimSpace(h.Get(name))
	if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return value
}

// SameKey compares two keys in constant time.
func SameKey(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
