package dashboard

import (
	"net/http"
	"net/url"
	"strings"

	"skillclaw/platform/web"
)

// policy lets a page load only its own files, so that text which got past the escaping could still run and fetch nothing.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const largestBody = 1 << 20
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	// Cookies are shared by all ports of a host, so each dashboard has its own.
	cookie := &http.Cookie{Name: "skillclaw-" + (&url.URL{Host: r.Host}).Port(), Value: d.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode}
	inLink := web.SameKey(r.URL.Query().Get("token"), d.Token)
	switch sent, err := r.Cookie(cookie.Name); {
	case !web.FromHere(r) || fromElsewhere(r, inLink):
		http.Error(w, "The dashboard answers only its own pages, at a loopback address.", http.StatusForbidden)
		return
	case inLink:
		http.SetCookie(w, cookie)
	case strings.HasPrefix(r.URL.Path, "/static/"): // the page that asks for the link needs them
	case err == nil && web.SameKey(sent.Value, d.Token), web.SameKey(web.Credential(r.Header, "Authorization"), d.Token):
	default:
		d.refuse(w, r, problem{http.StatusUnauthorized, "Open the link that `skillclaw dashboard serve` has printed. It has a new token at each start."})
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, largestBody)
	d.routes.ServeHTTP(w, r)
}

// fromElsewhere reports whether a page of another origin made a request. One may lead to ours, but only by the link.
func fromElsewhere(r *http.Request, inLink bool) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	follows := inLink && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return site != "" && site != "none" && site != "same-origin" && !follows
}

// problem is an error that has a status of its own. Its text may have a translation.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

func badRequest(text string) error { return problem{http.StatusBadRequest, text} }

var errNotFound = problem{http.StatusNotFound, "There is nothing at this address."}
