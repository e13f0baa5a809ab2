package wiki

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"skillclaw/evolve/proposal"
	"skillclaw/platform/idle"
	"skillclaw/platform/secret"
	"skillclaw/proxy/session"
)

// Record enters a proposal in the ledger, or brings its verdict up to date. The detail, such as a diff, is the first thing to go when room is short.
func (w Wiki) Record(p *proposal.Proposal, detail string) {
	const longestDetail = 6000
	title := fmt.Sprintf("%s %s: %s %s: %.300s", p.Time.Format(time.DateOnly), p.Status, p.Action, p.Skill, p.Reason)
	body := strings.TrimSpace(fmt.Sprintf("%.1000s\n%s", p.WhyForEngines(), session.Clip(detail, longestDetail)))
	w.enter(Ledger, "# Proposals", entry(p.ID, secret.Redact(title), secret.Redact(body)), longestLedger)
}

func mark(id string) string { return "<!-- " + id + " -->\n" }

// entry indents its body, so that no line of that can pass for another's title.
func entry(id, title, body string) string {
	text := "## " + strings.Join(strings.Fields(title), " ") + " " + mark(id) + "\n"
	for line := range strings.Lines(body) {
		text += "    " + strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "<!--", "<!-") + "\n"
	}
	return strings.TrimSuffix(text, "\n\n") + "\n"
}

// enter adds an entry to a page, or replaces that of the same ID. Past the limit, the oldest lose their bodies, and then go.
func (w Wiki) enter(page, heading, text string, limit int) {
	if strings.TrimSpace(w[page]) == "" {
		w[page] = heading + "\n"
	}
	parts := strings.Split(w[page], "\n## ")
	text = strings.TrimPrefix(text, "## ")
	title, _, _ := strings.Cut(text, "\n")
	id := title[strings.LastIndex(title, "<!--"):] + "\n"
	if i := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, id) }); i > 0 {
		parts[i] = text
	} else {
		parts = append(parts, text)
	}
	over := len(strings.Join(parts, "\n## ")) - limit
	for i := 1; over > 0 && i < len(parts)-wholeEntries; i++ {
		title, body, _ := strings.Cut(parts[i], "\n")
		parts[i], over = title+"\n", over-len(body)
	}
	for ; over > 0 && len(parts) > 2; parts = slices.Delete(parts, 1, 2) {
		over -= len(parts[1]) + len("\n## ")
	}
	w[page] = strings.Join(parts, "\n## ")
}

// wholeEntries is how many of the newest keep their bodies in any case.
const wholeEntries = 8

var marks = idle.Pattern(`(?m)^(## .*) <!-- \S+ -->$`)

// ForPeople returns a page without the IDs of its entries.
func ForPeople(page string) string { return marks().ReplaceAllString(page, "$1") }
