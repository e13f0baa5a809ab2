package daemon

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"skillclaw/cache/search"
	"skillclaw/proxy/capture"
)

// Why a skill went unused.
const (
	NotListed  = "not-listed"  // the agent's folder does not list it
	PassedOver = "passed-over" // it is listed, and the agent did not choose it
	NoFolder   = "no-folder"   // no folder of the agent's is served
)

// Misses is what `skills missed` found, newest first.
type Misses struct {
	Sessions int // that were looked at
	List     []Miss
}

// Miss is a skill that would have helped a session.
type Miss struct {
	Skill   string    `json:"skill"`
	Reason  string    `json:"reason"`
	Remedy  string    `json:"remedy"`
	Session string    `json:"session"`
	Agent   string    `json:"agent"`
	Started time.Time `json:"started"`
	Prompt  string    `json:"prompt"` // the start of the one that matched
}

func (d *Daemon) missed(ctx context.Context, _ none) (Misses, error) {
	sessions, err := d.recorder.List(ctx)
	if err != nil {
		return Misses{}, err
	}
	listed, err := d.listedByAgent(ctx)
	if err != nil {
		return Misses{}, err
	}
	used := map[string][]string{} // by a session or by its subagents
	for _, s := range sessions {
		id := cmp.Or(s.Parent, s.ID)
		used[id] = append(used[id], s.Skills...)
	}
	misses := Misses{List: []Miss{}}
	for _, s := range sessions {
		if !s.Local || s.Parent != "" { // a subagent's prompt is its parent's task again
			continue
		}
		found, err := d.missedIn(ctx, s, used[s.ID])
		if err != nil {
			return Misses{}, err
		}
		for _, m := range found {
			m.explain(listed[s.Agent])
			misses.List = append(misses.List, m)
		}
		misses.Sessions++
	}
	return misses, nil
}

// missedIn searches by words alone, so that no session is sent to a model.
func (d *Daemon) missedIn(ctx context.Context, s capture.Summary, used []string) (misses []Miss, _ error) {
	const rivals = 5 // a session that used one of the best few was served
	file, err := d.recorder.Show(ctx, s.ID)
	if err != nil {
		d.log.Warn("a session can't be searched for missed skills", "session", s.ID, "error", err)
		return nil, ctx.Err()
	}
	for _, turn := range file.Turns {
		if turn.Prompt == "" {
			continue
		}
		hits, err := d.searcher.Search(ctx, turn.Prompt, rivals)
		if err != nil {
			return nil, err
		}
		if len(hits) == 0 || !hits[0].Strong || slices.ContainsFunc(hits, func(h search.Hit) bool {
			return h.Strong && slices.Contains(used, h.Name)
		}) {
			continue
		}
		used = append(used, hits[0].Name) // so that it is reported once
		misses = append(misses, Miss{Skill: hits[0].Name, Session: s.ID, Agent: s.Agent, Started: s.Started, Prompt: turn.Headline()})
	}
	return misses, nil
}

// listedByAgent returns the skills that each agent's folders list. An agent that did not give its name may have read any folder.
func (d *Daemon) listedByAgent(ctx context.Context) (map[string]map[string]string, error) {
	d.mu.Lock()
	folders := slices.Concat(d.memory.Folders, d.profilesOf(d.memory.Folders))
	d.mu.Unlock()
	byAgent := map[string]map[string]string{}
	for _, f := range folders {
		listed, err := d.engine.Load().Listed(ctx, f.Path)
		if err != nil {
			return nil, err
		}
		for _, agent := range []string{f.Agent, ""} {
			if byAgent[agent] == nil {
				byAgent[agent] = map[string]string{}
			}
			maps.Copy(byAgent[agent], listed)
		}
	}
	return byAgent, nil
}

func (m *Miss) explain(listed map[string]string) {
	switch {
	case listed == nil:
		m.Reason, m.Remedy = NoFolder, "serve the agent's folder with `skillclaw mount`"
	case listed[m.Skill] == "":
		m.Reason, m.Remedy = NotListed, "list it with `skillclaw skills pin "+shellQuote(m.Skill)+"`"
	default:
		m.Reason, m.Remedy = PassedOver, "sharpen its description, so that it says when to use it in the words of these prompts"
	}
}
