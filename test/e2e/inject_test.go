//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"skillclaw/test/rig"
)

const (
	rotateTask = "Rotate the expired TLS certificate"
	rotateStep = "Reload the gateway afterwards."
	vacuumTask = "Vacuum the bloated Postgres table"
	vacuumStep = "Mind the locks."
)

func taskSkill(name, task, step string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s.\n---\n\n%s\n", name, task, step)
}

// withTaskSkills starts a member whose group has a skill for each task, and who has a personal one.
func withTaskSkills(t *testing.T, settings ...string) *proxied {
	p := newProxied(t, settings...)
	p.Claude.Write(privateName+"/SKILL.md", taskSkill(privateName, "Plan the secret board meeting", privateLine))
	p.url = p.Start()
	p.Claude.Write("rotate/SKILL.md", taskSkill("rotate", rotateTask, rotateStep))
	p.Claude.Write("vacuum/SKILL.md", taskSkill("vacuum", vacuumTask, vacuumStep))
	p.Sync()
	return p
}

// lastHeard is the body of the model's last request.
func (p *proxied) lastHeard() string {
	requests := p.model.Requests()
	return requests[len(requests)-1].Body
}

func taskBody(model, prompt string, tools ...object) string {
	return marshal(object{"model": model, "messages": []object{{"role": "user", "content": prompt}}, "tools": tools})
}

var readTool = object{"type": "function", "function": object{"name": "read_file"}}

func TestSkillsAreInjectedInEveryProtocol(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"chat", "messages", "responses"} { // which has each of the last two translated, and not
		p := withTaskSkills(t, "skills.inject", "top_k", "llm.api_mode", mode)
		for path, body := range map[string]string{
			"/v1/chat/completions": taskBody("skillclaw-model", rotateTask),
			"/v1/messages":         taskBody("skillclaw-model", rotateTask),
			"/v1/responses":        marshal(object{"model": "skillclaw-model", "input": rotateTask}),
		} {
			p.post(path, body)
			wantText(t, p.lastHeard(), rotateStep, `"real-model"`)
			wantNoText(t, p.lastHeard(), vacuumStep, "Lisbon")
		}
	}
}

func TestInjectedSkillsAreFixedForTheSession(t *testing.T) { // X4
	t.Parallel()
	p := withTaskSkills(t, "skills.inject", "top_k")
	system := func() string { return gjson.Get(p.lastHeard(), "messages.0").Raw }
	chats := []*chat{p.chat().say(rotateTask, text("One")), p.chat("X-Session-Id", "named").say(rotateTask, text("Two"))}
	first := system()
	wantText(t, first, rotateStep)
	goOn := func(reply string) {
		for i, c := range chats {
			c.say(vacuumTask, text(fmt.Sprint(reply, i)))
			wantEqual(t, "the system message", system(), first)
		}
	}
	p.Claude.Write("rotate/SKILL.md", taskSkill("rotate", rotateTask, "Restart it."))
	p.Sync()
	goOn("Edited")
	p.Stop()
	p.url = p.Start()
	goOn("Restarted")

	sessions := p.flush()
	wantEqual(t, "parts", len(sessions), 4)
	for _, s := range sessions {
		wantEqual(t, "the uses", fmt.Sprint(s.Turns[0].Read), "[{rotate 1}]")
		wantNames(t, "injected", s.Turns[len(s.Turns)-1].Injected, "rotate")
	}
	p.chat().say(rotateTask, text("Three"))
	wantText(t, system(), "Restart it.")
}

func TestTasksBehindOnePreambleGetTheirOwnSkills(t *testing.T) { // E12
	t.Parallel()
	p := withTaskSkills(t, "skills.inject", "top_k")
	preamble := strings.Repeat("You are a careful agent. Plan before you act, never drop a table, and check each certificate of origin.\n", 60)
	for _, c := range [][3]string{{rotateTask, rotateStep, vacuumStep}, {vacuumTask, vacuumStep, rotateStep}} {
		p.chat().say(preamble+"\n"+c[0], text("OK"))
		wantText(t, p.lastHeard(), c[1])
		wantNoText(t, p.lastHeard(), c[2], "Lisbon")
	}
}

func TestAnInjectedPersonalSkillStaysFromTheGroup(t *testing.T) { // X13
	t.Parallel()
	p := withTaskSkills(t)
	p.post("/v1/chat/completions", taskBody("skillclaw-model", "Hello", readTool))
	wantText(t, p.lastHeard(), privateName)
	turn := p.only().Turns[0]
	wantNames(t, "the catalog", turn.Injected, "rotate", "vacuum")
	wantEqual(t, "uses", len(turn.Read), 0)

	p.post("/v1/chat/completions", taskBody("skillclaw-model", "Plan the secret board meeting", object{"type": "function", "function": object{"name": "calendar"}}))
	wantText(t, p.lastHeard(), privateLine)
	p.only()
	wantNames(t, "injected", p.personal()[0].Turns[0].Injected, privateName)
	wantNoTrace(t, p.store, privateName, "Lisbon", "board meeting")
}

func TestAutoLeavesOtherCallersBytesAlone(t *testing.T) { // X1, X3
	t.Parallel()
	p := withTaskSkills(t)
	agent := taskBody("own-model", rotateTask, readTool)
	unchanged := func(body string, headers ...string) {
		t.Helper()
		p.post("/v1/chat/completions", body, headers...)
		wantEqual(t, "the body", p.lastHeard(), body)
	}
	unchanged(taskBody("own-model", rotateTask))
	unchanged(agent, "Authorization", "Bearer a-login-of-its-own")
	unchanged(agent, "X-Claude-Code-Session-Id", "served")
	for _, settings := range [][]string{{"skills.inject", "off"}, {"skills.inject", "catalog", "skills.enabled", "false"}} {
		p.Configure(settings...)
		p.url = p.Start()
		unchanged(agent)
	}
	p.Configure("skills.enabled", "true", "skills.public_root", "/in/container/")
	p.url = p.Start()
	p.post("/v1/chat/completions", agent)
	wantText(t, p.lastHeard(), "<location>/in/container/rotate/SKILL.md<")
}

func TestEveryPathInACatalogOpens(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		author := withTaskSkills(t)
		p := newProxied(t, "mount.mode", string(mode), "mount.max_listed", "1")
		p.Join(author.store, "team")
		p.url = p.Start()
		p.Sync()
		named := map[string]bool{}
		for _, task := range []string{rotateTask, vacuumTask} {
			p.post("/v1/chat/completions", taskBody("skillclaw-model", task, readTool))
			for _, match := range regexp.MustCompile(`<location>(.*?)</location>`).FindAllStringSubmatch(p.lastHeard(), -1) {
				_, err := os.ReadFile(match[1])
				rig.Check(t, err)
				named[match[1]] = true
			}
		}
		wantEqual(t, "paths", len(named), map[bool]int{true: 1, false: 2}[mode == rig.Plain])
	})
}

func TestTheIndexIsBuiltBeforeASessionNeedsIt(t *testing.T) {
	t.Parallel()
	p := newProxied(t)
	for i := range 200 { // from which the index is saved
		name := fmt.Sprint("s", i)
		p.Claude.Write(name+"/SKILL.md", taskSkill(name, "Task "+name, "Step "+name))
	}
	p.Start()
	p.State.Stat("derived/index")
}

func TestACatalogLeadsToASkillWhoseDirectoryHasAnotherName(t *testing.T) {
	t.Parallel()
	p := newProxied(t)
	p.Hermes.Write("certs/renew/SKILL.md", taskSkill("renew", rotateTask, rotateStep))
	p.Hermes.Write("tables/renew/SKILL.md", taskSkill("renew", vacuumTask, vacuumStep))
	p.Configure("skills.dir", p.Hermes.Path)
	p.url = p.Start()
	p.post("/v1/chat/completions", taskBody("skillclaw-model", "Hello", readTool))
	wantText(t, p.lastHeard(), p.Hermes.Join("certs/renew/SKILL.md"), p.Hermes.Join("tables/renew/SKILL.md"))
}
