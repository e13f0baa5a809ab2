//go:build agents && linux

package agents

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	registry "skillclaw/platform/agents"
	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

const (
	finder = "skill-finder"
	// The skill that the model needs, which ranks last.
	needle      = "zone-transfer"
	needleAbout = "Move a DNS zone to another registrar without downtime."
	needleStep  = "Lower the TTL a day ahead."
)

// description makes one of the lengths that public skills have, and ends it with a mark that shows that it is whole.
func description(i int) string {
	lengths := []int{90, 140, 170, 200, 240, 320, 120, 480, 160, 900}
	text := []rune(strings.Repeat("Review and release a service. Use when the user asks for a checklist. ", 14))
	if i%7 == 0 {
		text = []rune(strings.Repeat("检查并发布服务，在用户需要清单时使用。", 50))
	}
	return string(text[:lengths[i%len(lengths)]]) + mark(filler(i))
}

func filler(i int) string     { return fmt.Sprintf("service-release-%04d", i) }
func mark(name string) string { return "(end of " + name + ")" }

func writeSkill(dir rig.Dir, name, description, body string) {
	dir.Write(name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body))
}

// shown returns those of the skills that the agent's model is told of in full, as far as that agent ever does.
func (a agent) shown(requests []model.Request, skills []string) []string {
	return slices.DeleteFunc(slices.Clone(skills), func(name string) bool {
		if a.name != "claude" {
			return !lists(requests, name)
		}
		return !sent(requests, mark(name))
	})
}

func sent(requests []model.Request, text string) bool {
	return slices.ContainsFunc(requests, func(r model.Request) bool { return strings.Contains(r.Body, text) })
}

// Without us, an agent takes all that its Catalog allows, and not a quarter more.
func TestCatalogsFitTheAgents(t *testing.T) {
	t.Parallel()
	for i, name := range everyAgent {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, agents := newMachine(t)
			a := agents[i]
			known, err := registry.Named(name)
			rig.Check(t, err)
			var skills []string
			used := 0
			fill := func(chars int) {
				for n := len(skills); n < 1000 && used+known.Catalog.Cost(filler(n), description(n)) <= chars; n++ {
					writeSkill(a.skills, filler(n), description(n), "Do it.")
					skills, used = append(skills, filler(n)), used+known.Catalog.Cost(filler(n), description(n))
				}
			}
			fill(known.Catalog.Chars)
			if shown := a.shown(a.run(t, m), skills); len(shown) < len(skills) {
				t.Errorf("it shows %d of the %d skills that should fit", len(shown), len(skills))
			}
			if known.Catalog.Chars > 0 {
				fill(known.Catalog.Chars * 5 / 4)
				if len(a.shown(a.run(t, m), skills)) == len(skills) {
					t.Errorf("it shows %d skills, so its Catalog is too small", len(skills))
				}
			}
		})
	}
}

func TestAgentsFindTheirWayInALargeLibrary(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m, agents := newMachine(t)
		library := m.State.Sub("skills")
		for i := range 4999 {
			writeSkill(library, filler(i), description(i), rig.Skill(filler(i)))
		}
		writeSkill(library, needle, needleAbout, needleStep)
		library.Write("old-name/SKILL.md", rig.Skill("new-name"))
		m.Mount(mode)
		m.Sync()
		library.Rename("old-name", "new-name")
		m.Sync()

		for _, a := range agents {
			a.skills.Want("new-name/SKILL.md", rig.Skill("new-name"))
			if a.name == "codex" && mode == rig.Plain {
				continue // its sandbox stops the command until a person approves, and there is no index to fall back on
			}
			listed := slices.DeleteFunc(a.skills.Names(), func(name string) bool { return !strings.HasPrefix(name, "service-") })
			server := model.Start(t)
			server.Script(a.find)
			a.point(server.URL)
			a.ask(t, m, "Move our DNS zone.", finished) // which the model says only once it has read the needle
			requests := server.Requests()

			first := requests[:slices.IndexFunc(requests, model.Request.HasTools)+1]
			shown := a.shown(first, listed)
			t.Logf("%s shows %d skills", a.name, len(shown))
			if len(listed) < 40 || len(shown) < len(listed) || !lists(first, finder) {
				t.Errorf("%s shows %d of %d listed skills; the finder: %t", a.name, len(shown), len(listed), lists(first, finder))
			}
			for _, unlisted := range []string{needle, "old-name", ".skillclaw/"} {
				if sent(first, unlisted) {
					t.Errorf("%s has %s in its catalog", a.name, unlisted)
				}
			}
		}
	})
}

// find scripts a model that loads the finder, and then runs only what the replies tell it to.
func (a agent) find(r model.Request) model.Reply {
	if !r.HasTools() {
		return model.Reply{Text: model.Answer}
	}
	run := func(command string) model.Reply { return model.Reply{Calls: []model.Call{a.shell(r, command)}} }
	switch turn, search := r.Turns(), searchCommand.FindString(r.Body); {
	case turn == 0:
		return model.Reply{Calls: []model.Call{a.load(r, finder)}}
	case turn == 1 && search != "":
		return run(strings.Replace(search, "WORDS", "move a DNS zone", 1))
	case strings.Contains(r.Body, needleStep):
		return model.Reply{Text: finished}
	case turn < 4 && strings.Contains(r.Body, needleAbout):
		read := readCommand.FindString(r.Body)
		if strings.HasSuffix(read, ".md") {
			read = "cat " + read
		}
		return run(strings.Replace(read, "NAME", needle, 1))
	case turn == 2 && grepCommand.MatchString(r.Body):
		return run(strings.Replace(grepCommand.FindString(r.Body), "WORD", "DNS", 1))
	}
	return model.Reply{Text: "I am lost."}
}

// What the finder tells a model to do.
var (
	searchCommand = regexp.MustCompile(`/[\w/.-]+ skills search WORDS`)
	grepCommand   = regexp.MustCompile(`grep [^\\]*WORD [^\\]+`)
	readCommand   = regexp.MustCompile(`/[\w/.-]+(/NAME/SKILL\.md| skills show NAME)`)
)
