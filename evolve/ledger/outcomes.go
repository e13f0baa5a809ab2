package ledger

import (
	"context"
	"strings"
	"time"

	"skillclaw/proxy/session"
	"skillclaw/syncd/store"
)

// Tally counts the sessions that a skill served well, and badly.
type Tally [2]int

// Outcomes are those of the last 30 days.
type Outcomes struct {
	Days     map[string]Tally             // by local date
	Versions map[Subject]map[string]Tally // by the first 16 digits of a tree's hash
}

// Outcomes counts them from one listing.
func (l Ledger) Outcomes(ctx context.Context) (Outcomes, error) {
	objects, err := l.list(ctx, rootDir+skillsDir)
	all := Outcomes{map[string]Tally{}, map[Subject]map[string]Tally{}}
	add := func(tallies map[string]Tally, key string, well bool) {
		t := tallies[key]
		t[map[bool]int{false: 1}[well]]++
		tallies[key] = t
	}
	for _, o := range objects {
		hash, name, _ := strings.Cut(o.Key, "/"+usesDir)
		if e, ok := parseEntry(name); ok {
			subject := Subject(skillsDir + hash)
			if all.Versions[subject] == nil {
				all.Versions[subject] = map[string]Tally{}
			}
			add(all.Versions[subject], e.Tree, e.Well)
			add(all.Days, e.Time.Local().Format(time.DateOnly), e.Well)
		}
	}
	return all, err
}

// Findings lists them, by their IDs.
func (l Ledger) Findings(ctx context.Context) ([]store.Info, error) {
	return l.list(ctx, session.Findings)
}
