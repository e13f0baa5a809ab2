package capture

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"skillclaw/proxy/session"
	"skillclaw/proxy/wire"
)

// asked is what is kept of a request while the model answers it.
type asked struct {
	origin  session.Origin
	opening session.Opening
	forked  string // the session that its history shows it to be a fork of
	offer   session.Offer
	secrets []string
	time    time.Time
	next    session.Turn // the prompt
	record  *record      // nil until a new session has a turn
	had     int          // the number of its turns when the request came
}

var errNoConversation = errors.New("a request holds no conversation that SkillClaw reads")

// ask records what is new in a request's history. It returns nil for a request that is no turn.
func (r *Recorder) ask(req Request, at time.Time) (*asked, error) {
	r.stir()
	request := req.Request
	if !request.HasConversation() || r.unusable != nil {
		return nil, cmp.Or(r.unusable, errNoConversation)
	}
	a := &asked{origin: session.OriginOf(req.Header, request), secrets: credentials(req.Header), time: at, offer: req.Offer}
	history := &history{request: request, from: request.Len()}
	r.place(a, history)
	messages, known := history.since(a.record)
	if a.origin.Side || a.opening.Side || slices.ContainsFunc(messages, session.IsSide) {
		return nil, r.aside(a, messages, known)
	}
	if r.excluded(a, request) {
		return nil, nil
	}
	if err := r.makeRoom(); err != nil {
		return nil, err
	}
	turns := session.Fold(messages)
	a.next, turns = turns[len(turns)-1], turns[:len(turns)-1]
	if known < 0 {
		turns = r.ownTurns(a, turns)
	}
	if a.record == nil && len(turns) > 0 {
		r.start(a).Resumed = true
	}
	for i := range turns {
		turns[i].Time = a.time
		if i > 0 || known < 0 {
			r.addTurn(a.record, &turns[i], a.secrets)
		} else if len(turns[i].Results) > 0 {
			if err := r.mergeTurn(a.record, known, &turns[i], a.secrets); err != nil {
				return nil, err
			}
		}
	}
	if s := a.record; s != nil {
		s.asking, a.had = s.asking+1, len(s.marks)
		s.seenBy(fromProxy)
		r.heed(s, a.offer)
	}
	return a, nil
}

// aside takes from a side request only the results that a turn waits for, since after a compaction none repeats them.
func (r *Recorder) aside(a *asked, messages []wire.Message, known int) (err error) {
	s := a.record
	if known >= 0 && s.Waiting && !r.excludes(s.Project) {
		if turns := session.Fold(messages); len(turns[0].Results) > 0 {
			turns[0].Time, turns[0].Touched = a.time, append(turns[0].Touched, turns[1].Read...) // a skill's text may follow them
			err = r.mergeTurn(s, known, &turns[0], a.secrets)
		}
	}
	if a.origin.Done && s != nil {
		r.close(s)
	}
	return err
}

// place finds the session that a request belongs to, if it is known.
func (r *Recorder) place(a *asked, h *history) {
	a.record = r.index.byID[a.origin.ID]
	if s := r.index.byResponse[h.request.Field("previous_response_id").Str]; s != nil && cmp.Or(a.record, s) == s {
		// The server has the history, so the turn that these results answer comes from ours.
		if last, _, _ := r.queue.turn(s, len(s.marks)-1); last != nil {
			h.before = []wire.Message{last.Reply()}
		}
		a.record = s
	}
	if a.record != nil && (a.record.named() || h.request.HasTools()) {
		return // the opening can be long, and has nothing more to tell
	}
	a.opening = r.openings.Of(h.request)
	if a.origin.ID = cmp.Or(a.origin.ID, a.opening.ID); a.record != nil || a.origin.ID != "" {
		a.record = cmp.Or(a.record, r.index.byID[a.origin.ID])
		return
	}
	if last := h.last(); last != nil {
		a.record = r.index.continued(a.opening.Prompt, last)
	}
	for n := 0; a.record == nil; n++ { // it may have gone back a few turns, or compacted its history
		earlier, ok := h.reply(n)
		if !ok {
			break
		}
		a.record = r.index.byTurn[earlier.key]
	}
}

// ownTurns drops the start of a history where that is another session's, and so is a fork of it.
// Claude Code does not name a fork's parent, so that is the session that opened with the same turn.
func (r *Recorder) ownTurns(a *asked, turns []session.Turn) []session.Turn {
	drop := func(parent *record) {
		turns = slices.DeleteFunc(turns, func(t session.Turn) bool { return parent.find(t.Key) >= 0 })
	}
	if parent := r.index.byID[a.origin.Parent]; parent != nil {
		drop(parent)
	}
	for had := 0; len(turns) > 0 && len(turns) != had && isNamed(a.origin.Agent); { // the parent may be a fork too
		had = len(turns)
		if parent := r.index.openedBy(a.origin.Agent, &turns[0]); parent != nil {
			drop(parent)
			a.forked = parent.ID
		}
	}
	return turns
}

// answer records the model's reply.
func (r *Recorder) answer(a *asked, reply wire.Message, id string) error {
	t := a.next
	t.Time = a.time
	t.Answer([]wire.Message{reply}, nil)
	if a.record == nil {
		if a.record = r.index.byID[a.origin.ID]; a.record == nil { // or another request has started it meanwhile
			r.start(a)
		}
		a.record.asking++
	}
	s := a.record
	r.noteOffer(s, &t, a.offer)
	var tips []session.Key
	if a.origin.ID == "" {
		tips = tipsOf(a.opening.Prompt, &t)
	}
	r.index.noteReply(s, id, tips)
	if n := s.find(t.Key); n >= a.had { // a transcript, or the next request, was quicker
		return r.mergeTurn(s, n, &t, a.secrets)
	}
	r.addTurn(s, &t, a.secrets)
	return nil
}

// leave ends an exchange, answered or not.
func (r *Recorder) leave(a *asked) {
	s := a.record
	if s == nil {
		return
	}
	s.asking--
	every := r.settings.Load().Every
	if a.origin.Done || every > 0 && s.prompts >= every && !s.Waiting {
		r.close(s)
	}
}

func (r *Recorder) start(a *asked) *record {
	agent := cmp.Or(a.origin.Agent, a.opening.Agent)
	a.record = &record{
		ID:    cmp.Or(a.origin.ID, fmt.Sprintf("tui-%s-%.10s", cmp.Or(agent, "chat"), strings.ToLower(rand.Text()))),
		Agent: agent, Parent: cmp.Or(a.origin.Parent, a.forked), Project: a.opening.Project, Started: a.time, Sources: []string{fromProxy},
	}
	if parent := r.index.byTask[a.opening.Prompt]; parent != nil && a.record.Parent == "" {
		a.record.Parent = parent.ID
	}
	r.admit(a.record)
	return a.record
}

// excluded reports whether a request is from a project that is never recorded.
// Where the agent does not say which project it is in, any mention of one counts.
func (r *Recorder) excluded(a *asked, request *wire.Request) bool {
	project := a.opening.Project
	if a.record != nil {
		project = cmp.Or(a.record.Project, project)
	}
	if project != "" {
		return r.excludes(project)
	}
	return slices.ContainsFunc(r.settings.Load().Exclude, request.Mentions)
}

// credentials returns the client's own, which a tool may well print.
func credentials(h http.Header) []string {
	_, bearer, _ := strings.Cut(h.Get("Authorization"), " ")
	return []string{bearer, h.Get("X-Api-Key"), h.Get("Api-Key")}
}

// stir tells the library, now and then, that an agent is at work.
func (r *Recorder) stir() {
	if time.Since(r.stirredAt) > time.Minute {
		r.stirredAt = time.Now()
		go func() { _ = r.opts.Library().Stir(r.ctx) }() // it fails only if the engine has stopped
	}
}
