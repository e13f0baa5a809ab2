//go:build linux

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

type object = map[string]any

const providerKey = "the-providers-own-key"

// proxied is a member of a group whose proxy has a fake model behind it.
type proxied struct {
	*rig.Machine
	t     *testing.T
	url   string
	model *model.Server
	store rig.Dir

	asksFor string // the model, if not the served one
}

// newProxied configures one, with any further keys and values.
func newProxied(t *testing.T, settings ...string) *proxied {
	t.Helper()
	p := &proxied{Machine: rig.NewMachine(t, "ann", "claude"), t: t, model: model.Start(t), store: rig.TempDir(t)}
	p.Join(p.store, "team")
	p.Configure("mount.mode", "plain", "llm.api_base", p.model.URL+"/v1", "llm.model_id", "real-model", "llm.api_key", providerKey)
	p.Configure(settings...)
	return p
}

func startProxied(t *testing.T, settings ...string) *proxied {
	t.Helper()
	p := newProxied(t, settings...)
	p.url = p.Start()
	return p
}

// flush returns the group's sessions once all are stored.
func (p *proxied) flush() []rig.Session {
	p.t.Helper()
	p.MustRun("sessions", "flush")
	return p.store.Sub("team").Sessions()
}

// only is flush for a group that must have one session.
func (p *proxied) only() rig.Session {
	p.t.Helper()
	sessions := p.flush()
	if len(sessions) != 1 {
		p.t.Fatalf("the group has %d sessions, want one: %+v", len(sessions), sessions)
	}
	return sessions[0]
}

func (p *proxied) personal() []rig.Session { return p.State.Sub("personal").Sessions() }

// request sends a request, with headers given in pairs with their values.
func request(t *testing.T, method, url, body string, headers ...string) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	rig.Check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		if req.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			req.Host = pair[1]
		}
	}
	res, err := http.DefaultClient.Do(req)
	rig.Check(t, err)
	t.Cleanup(func() { _ = res.Body.Close() })
	return res
}

// fetch is request, and reads the reply.
func fetch(t *testing.T, method, url, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	res := request(t, method, url, body, headers...)
	data, err := io.ReadAll(res.Body)
	rig.Check(t, err)
	return res, string(data)
}

// post requires success.
func (p *proxied) post(path, body string, headers ...string) string {
	p.t.Helper()
	res, reply := fetch(p.t, http.MethodPost, p.url+path, body, headers...)
	if res.StatusCode != http.StatusOK {
		p.t.Fatalf("%s: %s: %s", path, res.Status, reply)
	}
	return reply
}

func marshal(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// chat is an agent's side of a conversation in Chat Completions.
type chat struct {
	p        *proxied
	headers  []string
	messages []any
	last     gjson.Result
}

// chat starts a conversation, which has no id unless the headers give one.
func (p *proxied) chat(headers ...string) *chat {
	return &chat{p: p, headers: headers, messages: []any{object{"role": "system", "content": "You help.\nWorking directory: /work/app"}}}
}

func (c *chat) send(message object, reply model.Reply) *chat {
	c.p.t.Helper()
	c.p.model.Script(func(model.Request) model.Reply { return reply })
	c.messages = append(c.messages, message)
	body := marshal(object{"model": cmp.Or(c.p.asksFor, "skillclaw-model"), "messages": c.messages, "tools": []object{{"type": "function"}}})
	c.last = gjson.Get(c.p.post("/v1/chat/completions", body, c.headers...), "choices.0.message")
	c.messages = append(c.messages, json.RawMessage(c.last.Raw))
	return c
}

// say sends a prompt, to which the model replies so.
func (c *chat) say(prompt string, reply model.Reply) *chat {
	c.p.t.Helper()
	return c.send(object{"role": "user", "content": prompt}, reply)
}

// result answers the model's call.
func (c *chat) result(output string, reply model.Reply) *chat {
	c.p.t.Helper()
	return c.send(object{"role": "tool", "tool_call_id": c.last.Get("tool_calls.0.id").Str, "content": output}, reply)
}

func text(words string) model.Reply { return model.Reply{Text: words} }

func tool(name string, arguments object) model.Reply {
	return model.Reply{Calls: []model.Call{{Name: name, Arguments: marshal(arguments)}}}
}

func shell(command string) model.Reply { return tool("bash", object{"command": command}) }

// outline gives a line for each turn: its prompt, reply, tools and skills.
func outline(s rig.Session) string {
	var lines []string
	for _, t := range s.Turns {
		parts := []string{t.Prompt + ">" + t.Response}
		for _, r := range t.Results {
			if parts = append(parts, r.Tool); r.Failed {
				parts = append(parts, fmt.Sprintf("failed:%d", r.ExitCode))
			}
		}
		for _, u := range t.Read {
			parts = append(parts, fmt.Sprintf("%s@%d", u.Name, u.Version))
		}
		lines = append(lines, strings.Join(parts, " "))
	}
	return strings.Join(lines, "\n")
}

// wantSessions requires sessions with these outlines, in any order.
func wantSessions(t *testing.T, sessions []rig.Session, want ...string) {
	t.Helper()
	var got []string
	for _, s := range sessions {
		got = append(got, outline(s))
		wantEqual(t, "num_turns", s.NumTurns, len(s.Turns))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the sessions are\n%s\n\nwant\n%s", strings.Join(got, "\n--\n"), strings.Join(want, "\n--\n"))
	}
}

// queueText returns sessions.db, and all that is compressed in it, even in pages that are free.
func (p *proxied) queueText() string {
	p.t.Helper()
	const magic = "\x28\xb5\x2f\xfd"
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	rig.Check(p.t, err)
	defer decoder.Close()
	raw := p.State.Read("sessions.db")
	all := []byte(raw)
	for _, frame := range strings.Split(raw, magic)[1:] {
		text, _ := decoder.DecodeAll([]byte(magic+frame), nil) // what follows a frame is an error
		all = append(all, text...)
	}
	return string(all)
}
