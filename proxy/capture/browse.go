package capture

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// Query chooses a page of the sessions, newest first.
type Query struct {
	Text   string // in the title, the project, the agent or the id
	Skill  string
	Failed bool // only those in which a tool did
	Offset int
	Limit  int
}

// Page answers a Query.
type Page struct {
	Sessions []Summary
	Total    int
}

// Browse is List for a page. It does not wait for transcripts to be read.
func (r *Recorder) Browse(ctx context.Context, q Query) (Page, error) {
	text := strings.ToLower(q.Text)
	has := func(field string) bool { return strings.Contains(strings.ToLower(field), text) }
	return call(ctx, r, func() (page Page, _ error) {
		type dated struct {
			started int64
			*record
		}
		var chosen []dated
		personal := map[string]bool{} // the families that a subagent or a fork has made so
		for _, s := range r.queue.records {
			if s.Group == "" && s.Parent != "" {
				personal[r.root(s)] = true
			}
			fits := (!q.Failed || s.Failures > 0) && (q.Skill == "" || slices.Contains(s.Skills, q.Skill))
			if fits && !s.Forgotten && !s.Expired && (text == "" || slices.ContainsFunc([]string{s.Title, s.Project, s.Agent, s.ID}, has)) {
				chosen = append(chosen, dated{s.Started.UnixNano(), s})
			}
		}
		slices.SortFunc(chosen, func(a, b dated) int {
			if a.started != b.started {
				return cmp.Compare(b.started, a.started)
			}
			return cmp.Compare(b.seq, a.seq)
		})
		page.Total, chosen = len(chosen), chosen[min(max(q.Offset, 0), len(chosen)):]
		for _, s := range chosen[:min(max(q.Limit, 0), len(chosen))] {
			root := cmp.Or(r.index.byID[r.root(s.record)], s.record)
			page.Sessions = append(page.Sessions, r.summary(s.record, s.Group == "" || root.Group == "" || personal[r.root(s.record)]))
		}
		return page, r.unusable
	})
}

// Activity sums up the sessions.
type Activity struct {
	Total  int
	Days   map[string][2]int // by local date: those that used a skill, and those that used none
	Skills map[string]int    // how many used each
}

// Activity counts.
func (r *Recorder) Activity(ctx context.Context) (Activity, error) {
	return call(ctx, r, func() (Activity, error) {
		type date struct {
			year, day int
			month     time.Month
		}
		a, days := Activity{Days: map[string][2]int{}, Skills: map[string]int{}}, map[date][2]int{}
		for _, s := range r.queue.records {
			if s.Forgotten || s.Expired {
				continue
			}
			var d date
			d.year, d.month, d.day = s.Started.Local().Date()
			counts := days[d]
			counts[1-min(len(s.Skills), 1)]++
			days[d], a.Total = counts, a.Total+1
			for _, name := range s.Skills {
				a.Skills[name]++
			}
		}
		for d, counts := range days {
			a.Days[time.Date(d.year, d.month, d.day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)] = counts
		}
		return a, nil
	})
}
