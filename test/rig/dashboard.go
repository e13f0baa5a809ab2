//go:build linux

package rig

import (
	"io"
	"net/http"
	"net/url"
	"strings"
)

// A Dashboard is one that is being served.
type Dashboard struct {
	*Server
	Link, URL, Token string
}

// Dashboard serves one on any free port, until the test ends.
func (m *Machine) Dashboard(flags ...string) *Dashboard {
	m.t.Helper()
	d := &Dashboard{Server: m.background(Binary(), append([]string{"dashboard", "serve", "--port", "0"}, flags...))}
	d.Link = d.Await(`http://\S+`)
	link, err := url.Parse(d.Link)
	Check(m.t, err)
	d.URL, d.Token = "http://"+link.Host, link.Query().Get("token")
	return d
}

// Ask makes a request with the token. Headers follow in pairs with their values, and may replace that.
func (d *Dashboard) Ask(method, path, body string, headers ...string) (status int, text string) {
	t := d.machine.t
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, d.URL+path, strings.NewReader(body))
	Check(t, err)
	req.Header.Set("Authorization", "Bearer "+d.Token)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	reply, err := http.DefaultClient.Do(req)
	Check(t, err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	Check(t, err)
	return reply.StatusCode, string(data)
}

// Get returns what is at a path, which must be there.
func (d *Dashboard) Get(path string) string {
	d.machine.t.Helper()
	status, text := d.Ask(http.MethodGet, path, "")
	if status != http.StatusOK {
		d.machine.t.Fatalf("%s: status %d:\n%s", path, status, text)
	}
	return text
}
