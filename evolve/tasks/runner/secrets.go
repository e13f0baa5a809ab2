package runner

import (
	"net/url"
	"strings"

	"skillclaw/platform/agents/settings"
	"skillclaw/platform/idle"
	"skillclaw/proxy/session"
)

var secretName = idle.Pattern(`(?i)(key|key_id|tokens?|secret|password|headers|authorization)$|^(access|refresh)$`)

// noteSecrets remembers the credentials among settings or variables, since most look like any other word.
func (s *stage) noteSecrets(value any, secret bool) {
	switch v := value.(type) {
	case settings.Table:
		for name, child := range v {
			if !strings.HasPrefix(name, "env_") { // the name of a variable, which an error must be able to tell
				s.noteSecrets(child, secret || secretName().MatchString(name))
			}
		}
	case []any:
		for _, child := range v {
			s.noteSecrets(child, secret)
		}
	case string:
		if address, err := url.Parse(v); err == nil && address.User != nil {
			s.secrets = append(s.secrets, address.User.String())
		}
		for line := range strings.Lines(v) { // as in "Authorization: Bearer KEY"
			if words := strings.Fields(line); secret && len(words) > 0 {
				s.secrets = append(s.secrets, words[len(words)-1])
			}
		}
	}
}

// withhold takes the refresh tokens out of a login. Using one may revoke it, which would log the user out.
// A word stands in, since Codex and Hermes refuse a login that has none.
func (s *stage) withhold(login settings.Table) settings.Table {
	rewrite(login, func(name, value string) string {
		if value == "" || name != "refresh" && name != "refresh_token" && name != "refreshToken" {
			return value
		}
		s.withheld = true
		return "withheld"
	})
	return login
}

func (s *stage) redact(words string) string {
	t := session.Turn{Response: words}
	t.Redact(s.secrets)
	return t.Response
}
