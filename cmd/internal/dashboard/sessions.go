package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/evolve"
	"skillclaw/evolve/evidence"
	"skillclaw/proxy/capture"
	"skillclaw/proxy/session"
)

type sessionList struct {
	Rows   []sessionRow
	Query  capture.Query
	Stored bool // the list is of the stores, not of this machine
	Unread int  // of those
	Pager  pager
}

func (d *Dashboard) sessions(r *http.Request, f *frame) (_ any, err error) {
	q, l := f.URL.Query, sessionList{Pager: pagerOf(f, 50), Stored: f.URL.Query.Get("from") == "store"}
	l.Query = capture.Query{Text: strings.TrimSpace(q.Get("q")), Skill: q.Get("skill"), Failed: q.Get("failed") != "", Offset: l.Pager.Offset(), Limit: l.Pager.Size}
	if !l.Stored {
		l.Rows, l.Pager.Total, err = d.recorded(r.Context(), l.Query)
	}
	if stores := d.stores.get().Value; l.Stored || l.Pager.Total == 0 && len(q) == 0 && len(stores.sessions) > 0 {
		l.Stored, l.Rows, l.Unread = true, cut(&l.Pager, stores.find(l.Query)), max(stores.stored-len(stores.sessions), 0)
	}
	return l, err
}

// recorded returns a page of this machine's sessions, and the number of all that fit.
func (d *Dashboard) recorded(ctx context.Context, q capture.Query) (rows []sessionRow, total int, _ error) {
	page, err := daemon.BrowseSessions.Call(ctx, d.Dial, q)
	for _, s := range page.Sessions {
		rows = append(rows, sessionRow{ID: s.ID, Title: s.Title, Who: s.Agent, Project: s.Project, Space: s.Space, Time: s.Started, Turns: s.Turns, Failures: s.Failures, Skills: s.Skills})
	}
	return rows, page.Total, err
}

func (s stores) find(q capture.Query) []sessionRow {
	return slices.DeleteFunc(slices.Clone(s.sessions), func(row sessionRow) bool {
		failed := row.Failures > 0 || row.Outcome == string(evidence.Failure) || row.Outcome == string(evidence.Partial)
		return row.Outcome == trivial || q.Failed && !failed || q.Skill != "" && !slices.Contains(row.Skills, q.Skill) ||
			!strings.Contains(strings.ToLower(row.ID+"\n"+row.Title+"\n"+row.Who+"\n"+row.Project), strings.ToLower(q.Text))
	})
}

// findSession returns a session's turns from this machine or a store, and what evolution made of it. It may have only one of the two.
func (d *Dashboard) findSession(ctx context.Context, id string) (found evolve.Stored, _ error) {
	file, err := daemon.ShowSession.Call(ctx, d.Dial, id)
	if err == nil && (file.ID == id || strings.HasPrefix(id, file.ID)) { // by itself, the start of an id would do
		found.File = &file
	}
	for _, row := range d.stores.get().Value.sessions {
		if row.ID == id && (found.File == nil || row.Outcome != "") && found.Finding == nil {
			one, err := daemon.ReadStored.Call(ctx, d.Dial, row.stored)
			if found.File, found.Finding = cmp.Or(found.File, one.File), one.Finding; err != nil && found.File == nil {
				return found, err
			}
		}
	}
	if found == (evolve.Stored{}) {
		return found, problem{http.StatusNotFound, "This session is neither on this machine nor among the newest in the store. Sessions are kept for 30 days."}
	}
	return found, nil
}

type trace struct {
	sessionRow
	File    *session.File
	Summary *evidence.Summary
	Steps   []step
	Pager   pager
}

// step is a turn, with each call beside its result.
type step struct {
	session.Turn
	Tools []tool
}

type tool struct {
	Name, Gist, Arguments string
	Result                session.Result
}

func (d *Dashboard) session(r *http.Request, f *frame) (any, error) {
	found, err := d.findSession(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	t := trace{File: found.File, Pager: pagerOf(f, 100)}
	if found.Finding != nil {
		t.sessionRow, t.Summary = storedRow(daemon.StoredName{}, found), &found.Finding.Summary
	}
	if found.File == nil {
		return t, nil
	}
	t.sessionRow = storedRow(daemon.StoredName{}, evolve.Stored{File: found.File})
	if t.Summary == nil && found.File.Summary != nil {
		_ = json.Unmarshal(found.File.Summary, &t.Summary) // whatever of it can be read
	}
	turns := cut(&t.Pager, found.File.Turns)
	for i, turn := range turns {
		if turn.Number = t.Pager.Offset() + i + 1; found.File.Format == 0 && i > 0 && turn.Prompt == turns[i-1].Prompt { // the Python SkillClaw repeats it
			turn.Prompt = ""
		}
		t.Steps = append(t.Steps, stepOf(turn))
	}
	return t, nil
}

func stepOf(turn session.Turn) step {
	s, results := step{Turn: turn}, slices.Clone(turn.Results)
	if len(turn.Calls) > 0 && strings.HasPrefix(turn.Response, "[{") { // and gives the calls as the response
		s.Response = ""
	}
	for _, call := range turn.Calls {
		arguments := call.Function.Arguments
		one := tool{Name: call.Function.Name, Arguments: arguments, Gist: arguments}
		if named := gjson.Get(arguments, "[command,cmd,skill,file_path,path,name,pattern,query].0"); named.Type == gjson.String {
			one.Gist = named.Str
		}
		if i := slices.IndexFunc(results, func(r session.Result) bool { return r.CallID == call.ID }); i >= 0 {
			one.Result = results[i]
			results = slices.Delete(results, i, i+1)
		}
		s.Tools = append(s.Tools, one)
	}
	for _, result := range results {
		s.Tools = append(s.Tools, tool{Name: result.Tool, Gist: result.Command, Result: result})
	}
	return s
}
