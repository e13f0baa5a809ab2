//go:build agents && linux

package agents

import (
	"slices"
	"strings"
	"testing"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

var everyAgent = []string{"claude", "codex", "hermes"}

// A route is how an agent's requests reach a model while the daemon runs.
type route int

const (
	direct     route = iota // to its own, without the proxy
	ownLogin                // to its own, through the proxy
	provided                // to ours, which speaks its protocol
	translated              // to ours, which speaks only Chat Completions
)

// A way is how sessions are recorded.
type way struct {
	name        string
	route       route
	transcripts bool
}

var (
	byProxy      = way{"proxy", provided, false}
	byChat       = way{"chat-only", translated, false}
	byTranscript = way{"transcript", direct, true}
	byBoth       = way{"both", ownLogin, true}
	byChatBoth   = way{"chat-only,both", translated, true}
)

// A scene is an agent with a model of its own, on a machine in a group.
type scene struct {
	agent
	way
	t        *testing.T
	m        *rig.Machine
	group    rig.Dir
	own      *model.Server
	upstream *model.Server // the one that answers while the daemon runs
}

// eachScene runs a test for every agent and way, with the daemon started and the skill shared.
func eachScene(t *testing.T, ways []way, test func(*testing.T, *scene)) {
	t.Parallel()
	for _, name := range everyAgent {
		for _, w := range ways {
			if name == "hermes" && w.route == translated { // it speaks nothing else
				continue
			}
			t.Run(name+"/"+w.name, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, name, w)
				s.configure()
				s.m.Start()
				s.share()
				test(t, s)
			})
		}
	}
}

func newScene(t *testing.T, name string, w way) *scene {
	t.Helper()
	store := rig.TempDir(t) // first, so that it outlasts the daemon
	m, agents := newMachine(t)
	s := &scene{agent: agents[slices.Index(everyAgent, name)], way: w, t: t, m: m, group: store.Sub("team"), own: model.Start(t)}
	if s.upstream = s.own; w.route >= provided {
		s.upstream = model.Start(t)
	}
	s.point(s.own.URL)
	m.Join(store, "team")
	return s
}

func (s *scene) configure() {
	s.t.Helper()
	if s.transcripts {
		s.m.Configure("capture.transcripts", "true")
	}
	mode := map[string]string{"claude": "messages", "codex": "responses", "hermes": "chat"}[s.agent.name]
	switch s.route {
	case direct:
		return
	case ownLogin:
		s.m.Configure("proxy.upstreams.anthropic", s.own.URL, "proxy.upstreams.openai", s.own.URL+"/v1")
	case translated:
		s.upstream.ChatOnly()
		mode = "chat"
		fallthrough
	case provided:
		s.m.Configure("llm.api_base", s.upstream.URL+"/v1", "llm.api_mode", mode, "llm.model_id", model.Name, "llm.api_key", "made-up-too")
	}
	s.m.Configure("claw_type", s.agent.name)
}

// share gives the group two versions of the skill.
func (s *scene) share() {
	s.t.Helper()
	s.skills.Add(skill)
	s.m.Sync()
	s.skills.Edit(skill, 1, "Check the log first.")
	s.m.Sync()
	if got := s.m.List()[skill]; got.Space != "group" || got.Version != 2 {
		s.t.Fatalf("the skill is %+v, want the group's version 2", got)
	}
}

// stored returns the group's sessions, of which there must be n, each seen in every way that is on.
func (s *scene) stored(n int) []rig.Session {
	s.t.Helper()
	s.m.MustRun("sessions", "flush")
	var sources []string
	if s.route != direct {
		sources = append(sources, "proxy")
	}
	if s.transcripts {
		sources = append(sources, "transcript")
	}
	listed, files := s.m.Sessions(), s.group.Sessions()
	if len(listed) != n || len(files) != n {
		s.t.Fatalf("want %d sessions, but the list has\n%+v\nand the group has\n%+v", n, listed, files)
	}
	for _, l := range listed {
		if slices.Sort(l.Sources); l.Agent != s.agent.name || l.Project != s.m.Home.Join("project") || !slices.Equal(l.Sources, sources) {
			s.t.Errorf("want a session of %s in its project, from %v; got %+v", s.agent.name, sources, l)
		}
	}
	return files
}

// wantTask requires a session to hold what work scripts, and nothing else.
func wantTask(t *testing.T, s rig.Session) {
	t.Helper()
	if len(s.Turns) != 3 || s.NumTurns != 3 {
		t.Fatalf("want 3 turns, got %+v", s)
	}
	if s.Turns[0].Prompt != task || s.Turns[1].Prompt != "" || s.Turns[2].Prompt != "" || s.Turns[2].Response != finished {
		t.Errorf("want the prompt alone at the start and the answer at the end, got %+v", s.Turns)
	}
	wantUse(t, s.Turns[0])
	if len(s.Turns[0].Errors) > 0 || len(s.Turns[1].Results) != 2 {
		t.Errorf("want the skill read and then two results, got %+v", s.Turns)
	}
	wantFailure(t, s.Turns[1])
}

func wantUse(t *testing.T, turn rig.Turn) {
	t.Helper()
	if !slices.Equal(turn.Read, []rig.SkillUse{{Name: skill, Version: 2}}) {
		t.Errorf("want a use of %s v2, got %+v", skill, turn)
	}
}

func wantFailure(t *testing.T, turn rig.Turn) {
	t.Helper()
	if len(turn.Errors) != 1 || turn.Errors[0].ExitCode != 2 || !strings.Contains(turn.Errors[0].Content, "/no/such/dir") {
		t.Errorf("want the one failure of %q, got %+v", failing, turn)
	}
}
