package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/evolve"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/platform/web"
	"skillclaw/proxy/capture"
	"skillclaw/syncd"
)

// This file has the routes of the Python SkillClaw's dashboard that only look.

// embedded is its word for evolution that is done here.
const embedded = "embedded://local-evolve"

func limit(r *http.Request, usual int) int {
	const most = 10_000
	n, err := strconv.Atoi(r.URL.Query().Get("limit"))
	if err != nil {
		return usual
	}
	return min(max(n, 1), most)
}

func (d *Dashboard) apiHealth(r *http.Request) (any, error) {
	s, err := d.Summary(r.Context())
	return object{"status": "ok", "meta": s}, err
}

func (d *Dashboard) apiOverview(r *http.Request) (any, error) {
	const shown = 8
	ctx, errs := r.Context(), [3]error{}
	var s Summary
	var page syncd.Page
	var recent []sessionRow
	s, errs[0] = d.Summary(ctx)
	page, errs[1] = daemon.Browse.Call(ctx, d.Dial, syncd.Query{})
	recent, _, errs[2] = d.allSessions(ctx, capture.Query{Limit: shown})
	top, categories, open := []apiSkill{}, []object{}, 0
	for _, u := range rank(d.activity.get().Value.Skills, shown) {
		if detail, err := daemon.Inspect.Call(ctx, d.Dial, u.Name); err == nil && d.shows(detail.Space) { // it may be a project's own
			top = append(top, d.describe(detail.Card))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(page.Categories)) {
		categories = append(categories, object{"category": cmp.Or(name, "general"), "count": page.Categories[name]})
	}
	for _, j := range d.stores.get().Value.jobs() {
		if j.Decision.Status == "" {
			open++
		}
	}
	counts := object{"skills": s.Skills, "local_skills": s.Skills, "shared_skills": s.Skills - page.Spaces["personal"], "sessions": s.Sessions, "validation_jobs": s.Jobs, "open_validation_jobs": open}
	return object{"counts": counts, "top_skills": top, "recent_sessions": describeSessions(recent), "categories": categories, "meta": s}, errors.Join(errs[:]...)
}

type apiSkill struct {
	ID          string    `json:"skill_id"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Category    string    `json:"category"`
	Source      string    `json:"source"`
	Local       bool      `json:"has_local"`
	Remote      bool      `json:"has_remote"`
	Author      string    `json:"uploaded_by"`
	Time        time.Time `json:"updated_at"`
	Version     int       `json:"current_version"`
	Hash        string    `json:"current_sha"`
	Sessions    int       `json:"session_count"`
	Well        int       `json:"positive_count"`
	Badly       int       `json:"negative_count"`
	Standing    string    `json:"standing"`
}

func (d *Dashboard) describe(c syncd.Card) apiSkill {
	s := apiSkill{
		ID: skill.ID(c.Name), Name: c.Name, Description: c.Description, Category: cmp.Or(c.Category, "general"), Source: "local", Local: true, Author: c.Author,
		Time: c.Time, Version: c.Version, Hash: c.Files.Get(skill.Entrypoint).Hash.String(), Sessions: d.activity.get().Value.Skills[c.Name], Standing: string(c.Standing),
	}
	if s.Remote = c.Space == "group"; s.Remote {
		s.Source = "both"
	}
	for _, tally := range d.stores.get().Value.outcomes(c) {
		s.Well, s.Badly = s.Well+tally[0], s.Badly+tally[1]
	}
	return s
}

func (d *Dashboard) apiSkills(r *http.Request) (any, error) {
	q := r.URL.Query()
	space := map[string]string{"local": "personal", "shared": "group", "both": "group"}[q.Get("source")]
	page, err := daemon.Browse.Call(r.Context(), d.Dial, syncd.Query{Text: strings.TrimSpace(q.Get("search")), Category: q.Get("category"), Space: cmp.Or(d.space(), space), Limit: limit(r, 500)})
	items := []apiSkill{}
	for _, c := range page.Cards {
		items = append(items, d.describe(c))
	}
	return object{"items": items, "total": page.Total}, err
}

func (d *Dashboard) cardOf(ctx context.Context, id string) (syncd.Card, error) {
	page, err := daemon.Browse.Call(ctx, d.Dial, syncd.Query{ID: id, Space: d.space(), Limit: 1})
	if len(page.Cards) == 0 {
		return syncd.Card{}, cmp.Or[error](err, problem{http.StatusNotFound, "no skill has that id"})
	}
	return page.Cards[0], nil
}

func (d *Dashboard) apiSkill(r *http.Request) (any, error) {
	c, err := d.cardOf(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	out, errs := struct {
		apiSkill
		Document string          `json:"skill_md"`
		Content  string          `json:"content"`
		Files    skill.Tree      `json:"files"`
		Versions []syncd.Version `json:"versions"`
		Related  []apiSession    `json:"related_sessions"`
	}{Files: c.Files}, [3]error{}
	var related []sessionRow
	related, _, errs[0] = d.allSessions(r.Context(), capture.Query{Skill: c.Name, Limit: 100})
	out.Document, errs[1] = daemon.Show.Call(r.Context(), d.Dial, daemon.Versions{Skill: c.Name})
	out.Versions, errs[2] = daemon.Log.Call(r.Context(), d.Dial, c.Name)
	out.apiSkill, out.Related = d.describe(c), describeSessions(related)
	_, out.Content = proposal.Split(out.Document)
	return out, errors.Join(errs[:]...)
}

// allSessions returns the newest of this machine's and the stores', each once, and counts all that fit.
func (d *Dashboard) allSessions(ctx context.Context, q capture.Query) ([]sessionRow, int, error) {
	rows, total, err := d.recorded(ctx, q)
	seen := map[string]bool{}
	for _, row := range rows {
		seen[row.ID] = true
	}
	for _, row := range d.stores.get().Value.find(q) {
		if !seen[row.ID] {
			rows, total, seen[row.ID] = append(rows, row), total+1, true
		}
	}
	slices.SortStableFunc(rows, func(a, b sessionRow) int { return b.Time.Compare(a.Time) })
	return rows[:min(len(rows), q.Limit)], total, err
}

type apiSession struct {
	ID      string    `json:"session_id"`
	Time    time.Time `json:"timestamp"`
	User    string    `json:"user_alias"`
	Turns   int       `json:"num_turns"`
	Skills  []string  `json:"skill_names"`
	Title   string    `json:"prompt_preview"`
	Source  string    `json:"source"`
	Outcome string    `json:"outcome"`
}

func describeSessions(rows []sessionRow) []apiSession {
	all := []apiSession{}
	for _, row := range rows {
		s := apiSession{row.ID, row.Time, row.Who, row.Turns, append([]string{}, row.Skills...), row.Title, "local", row.Outcome}
		if row.stored.Space == "group" {
			s.Source = "shared"
		}
		all = append(all, s)
	}
	return all
}

func (d *Dashboard) apiSessions(r *http.Request) (any, error) {
	q := capture.Query{Text: strings.TrimSpace(r.URL.Query().Get("search")), Limit: limit(r, 200)}
	if id := r.URL.Query().Get("skill_id"); id != "" {
		c, err := d.cardOf(r.Context(), id)
		if q.Skill = c.Name; err != nil {
			return nil, err
		}
	}
	rows, _, err := d.allSessions(r.Context(), q)
	return object{"items": describeSessions(rows)}, err
}

func (d *Dashboard) apiSession(r *http.Request) (any, error) {
	found, err := d.findSession(r.Context(), r.PathValue("id"))
	out := struct {
		apiSession
		Turns   any `json:"turns"`
		Finding any `json:"finding"`
	}{Turns: []object{}, Finding: found.Finding}
	if found.File != nil {
		out.Turns, found = found.File.Turns, evolve.Stored{File: found.File}
	}
	out.apiSession = describeSessions([]sessionRow{storedRow(daemon.StoredName{}, found)})[0]
	return out, err
}

func (d *Dashboard) apiJobs(r *http.Request) (any, error) {
	items, wanted := []object{}, r.URL.Query().Get("status")
	for _, p := range d.stores.get().Value.jobs() {
		j, tally := p.Job, p.Decision
		status := cmp.Or(string(tally.Status), map[bool]string{true: "pending", false: "review"}[tally.Results == 0])
		if cmp.Or(wanted, status) == status && len(items) < limit(r, 200) {
			items = append(items, object{
				"job_id": j.ID, "created_at": j.Created, "skill_name": j.Name, "proposed_action": j.Action, "status": status,
				"result_count": tally.Results, "accepted_count": tally.Accepted, "rejected_count": tally.Rejected, "mean_score": tally.MeanScore, "details": j,
			})
		}
	}
	return object{"items": items}, nil
}

func (d *Dashboard) apiEvolution(r *http.Request) (any, error) {
	if d.EvolveServer != "" {
		status, err := web.Get(r.Context(), d.EvolveServer, "/status", d.EvolveToken, 10*time.Second)
		if err != nil || !json.Valid(status) {
			return object{"configured": true, "url": d.EvolveServer, "healthy": false, "error": cmp.Or(err, errors.New("its answer is not JSON")).Error()}, nil
		}
		return object{"configured": true, "url": d.EvolveServer, "healthy": true, "status": json.RawMessage(status)}, nil
	}
	e, waiting, healthy := d.evolution.get(), 0, true
	for _, s := range e.Value.Spaces {
		waiting, healthy = waiting+s.Waiting, healthy && s.Error == ""
	}
	now, err := daemon.Report.Call(r.Context(), d.Dial, none{})
	status := object{"running": now.Evolving != "", "pending_sessions": waiting, "registered_skills": now.Skills}
	return object{"configured": e.Value.Model != "" || now.Group != "", "url": embedded, "healthy": healthy && e.Err == nil, "status": status}, err
}
