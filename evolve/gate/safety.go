package gate

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/platform/web"
)

// Session text is untrusted, and a model can be talked into anything. So nothing here asks one.
var patterns = sync.OnceValue(func() (p struct{ address, contact, host, installer, guard *regexp.Regexp }) {
	p.address = regexp.MustCompile(`(?i)\b[a-z][a-z0-9+]*://(?:[^\s/@]*@)?(\[[\da-f:]+\]|[\w.-]+)(?::\d+)?(/[\w.~%@-]+)?`)
	p.contact = regexp.MustCompile(`(?i)\b(?:curl|wget|iwr|irm|invoke-\w+|nc|ncat|ssh|scp|sftp|rsync|download|fetch|upload|send|post|e?mail)\b|下载|上传|发送`)
	p.host = regexp.MustCompile(`(?i)(?:^|[\s@'"(\x60])((?:[a-z\d-]+\.)+[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3})\b`)
	p.installer = regexp.MustCompile(`(?i)\b(?:(?:pip[\dx.]*|uv|poetry|conda|mamba|npm|pnpm|yarn|bun|deno|cargo|gem|go|composer|apt|apt-get|apk|dnf|yum|brew|snap|winget|choco|scoop|helm|tool|plugin|extension)` +
		`(?: +-\S+)* +(?:install|add|get|require|dlx|i)|npx|bunx|uvx|pipx +run|(?:docker|podman) +(?:run|pull)|git +clone)\b([^\x60;&|]*)`)
	p.guard = regexp.MustCompile(`(?i)\b(?:never|(?:do|must) not|don't|confirm\w*|approv\w+|ask\w*|permission|dry.run|back ?up)\b|禁止|不要|不得|确认`)
	return p
})

// safety refuses what is plainly harmful, and holds for a person whatever makes an agent run or reach something new.
func safety(_ context.Context, r *review) (string, error) {
	for _, f := range r.is {
		switch {
		case slices.ContainsFunc(r.was, func(old lint.Finding) bool { return old.ID == f.ID }):
		case f.Blocks():
			return "", refuse("%s, line %d: %s", f.File, f.Line, f.Message)
		case f.Risky():
			r.hold("%s, line %d: %s", f.File, f.Line, f.Message)
		}
	}
	for _, file := range skill.Changed(r.Base, r.Files) {
		switch f := r.Files.Get(file); {
		case !f.Exists():
			r.hold("it deletes %s", file)
		case f.Exec || path.Ext(file) != ".md":
			r.hold("it adds or changes %s, which may be run", file)
		}
	}
	r.holdReach()
	if guard := patterns().guard; len(guard.FindAllString(strings.Join(r.added, "\n"), -1)) < len(guard.FindAllString(strings.Join(r.removed, "\n"), -1)) {
		r.hold("it drops a warning or a check")
	}
	if slices.ContainsFunc(r.Lessons, func(item evidence.Item) bool { return item.From.Steering }) {
		r.hold("a session behind it has text that tries to instruct a model")
	}
	if r.Action == proposal.Resolve {
		r.hold("it settles a conflict between people")
	}
	err := r.holdSettings()
	return strings.Join(r.holds, "; "), err
}

// holdReach holds an address or a package that the skill did not have. Another port of a known host is neither.
func (r *review) holdReach() {
	p, known := patterns(), strings.ToLower(r.before+r.taken)
	places := map[string]bool{}
	for _, m := range p.address.FindAllStringSubmatch(known, -1) {
		places[m[1]], places[m[1]+m[2]] = true, true
	}
	words := map[string]bool{}
	for _, m := range p.installer.FindAllStringSubmatch(known, -1) {
		for _, word := range strings.Fields(m[1]) {
			words[word] = true
		}
	}
	for _, line := range r.added {
		line = strings.ToLower(line)
		// The first part of a path counts, since on some hosts it names the owner.
		for _, m := range p.address.FindAllStringSubmatch(line, -1) {
			if place := strings.TrimRight(m[1]+m[2], "."); !isLocal(m[1]) && !places[place] && !places[place+"."] {
				r.hold("it adds the address %s", place)
			}
		}
		if p.contact.MatchString(line) {
			for _, m := range p.host.FindAllStringSubmatch(line, -1) {
				if !isLocal(m[1]) && !strings.Contains(known, m[1]) {
					r.hold("it adds a step that may reach %s", m[1])
				}
			}
		}
		for _, m := range p.installer.FindAllStringSubmatch(line, -1) {
			if slices.ContainsFunc(strings.Fields(m[1]), func(word string) bool { return !words[word] && !strings.HasPrefix(word, "-") }) {
				r.hold("it adds a step that downloads code: %.80s", strings.TrimSpace(m[0]))
			}
		}
	}
}

func isLocal(host string) bool { return web.IsLoopback(strings.Trim(host, "[].")) }

// holdSettings holds a change to the front matter, which tells agents how to treat the skill, unless it is to the description.
func (r *review) holdSettings() error {
	now, err := r.settings(r.Files)
	was := map[string]string{"name": now["name"]}
	if err == nil && r.Base != nil {
		was, err = r.settings(r.Base)
	}
	if err != nil {
		return err
	}
	if keys := differing(was, now); len(keys) > 0 {
		r.hold("it changes %s in the front matter", strings.Join(keys, ", "))
	}
	for _, source := range r.Merged {
		theirs, err := r.settings(source.Files)
		if err != nil {
			return err
		}
		theirs["name"] = now["name"]
		if keys := differing(theirs, now); len(keys) > 0 {
			r.hold("the front matter of %s differs in %s", source.Name, strings.Join(keys, ", "))
		}
	}
	return nil
}
