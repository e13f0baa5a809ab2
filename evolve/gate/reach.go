package gate

import (
	"slices"
	"strings"

	"skillclaw/platform/idle"
	"skillclaw/platform/web"
)

// These are matched against lower-case text.
var (
	// place is a host and the first part of its path, which on some hosts names the owner.
	place = idle.Pattern(`(?:\b([a-z][a-z\d+]*://)(?:[^\s/@]*@)?(\[[\da-f:]+\]|[\w.-]*\w)|(?:^|[^\w./-])((?:[a-z\d-]+\.)+[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3}))(?::\d+)?(/[\w.~%@-]*\w)?`)
	// A name with a dot may be a file's. It is a host's if it has a path or a common ending, or is on a line that reaches out.
	hostEnding = idle.Pattern(`\.(?:com|net|org|io|dev|app|ai|co|cn|ru|xyz|info|me|example|\d+)$`)
	contact    = idle.Pattern(`\b(?:curl|wget|iwr|irm|invoke-\w+|nc|ncat|ssh|scp|sftp|rsync|download|fetch|upload|send|post|e?mail)\b|下载|上传|发送`)
	runsText   = idle.Pattern(`\| *(?:sudo +)?(?:(?:ba|z|da)?sh|iex|invoke-expression)\b|\beval +["'$]`)
	// installer ends in the command's arguments.
	installer = idle.Pattern(`(?:\b(?:(?:pip[\dx.]*|uv|poetry|conda|mamba|cargo|gem|go|composer|apt|apt-get|apk|dnf|yum|brew|snap|winget|choco|scoop|helm|tool|plugin|extension)(?: +-\S+)* +(?:install|add|get|require)` +
		`|(?:npm|pnpm|yarn|bun|deno)(?: +-\S+)* +(?:install|i|add|dlx|exec|x|create|init)|npx|bunx|uvx|(?:pipx|nix|docker|podman) +(?:run|pull)` +
		`|(?:git|gh +repo) +clone|gh +release +download|install-(?:module|package))| --with)\b([^\x60;&|]*)`)
)

// holdReach holds an address or a package that the skill did not have. Another port of a known host is neither.
func (r *review) holdReach() {
	before, known := strings.ToLower(r.before+r.taken), map[string]bool{}
	for _, m := range place().FindAllStringSubmatch(before, -1) {
		known[m[2]+m[3]], known[m[2]+m[3]+m[4]] = true, true
	}
	for _, m := range installer().FindAllStringSubmatch(before, -1) {
		for _, word := range strings.Fields(m[1]) {
			known[" "+word] = true
		}
	}
	for _, line := range r.added {
		line = strings.ToLower(line)
		for _, m := range place().FindAllStringSubmatch(line, -1) {
			scheme, host, path := m[1], m[2]+m[3], m[4]
			isHost := scheme+path != "" || hostEnding().MatchString(host) || contact().MatchString(line)
			if isHost && !known[host+path] && !web.IsLoopback(strings.Trim(host, "[]")) {
				r.hold("it adds the address %s", host+path)
			}
		}
		if runsText().MatchString(line) {
			r.hold("it adds a step that runs what a command prints")
		}
		for _, m := range installer().FindAllStringSubmatch(line, -1) {
			if slices.ContainsFunc(strings.Fields(m[1]), func(word string) bool { return !known[" "+word] && !strings.HasPrefix(word, "-") }) {
				r.hold("it adds a step that downloads code: %.80s", strings.TrimSpace(m[0]))
			}
		}
	}
}
