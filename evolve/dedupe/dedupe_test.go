package dedupe_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"skillclaw/evolve/dedupe"
	"skillclaw/fs/skill"
)

func document(name, title, description, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n# %s\n\n%s", name, description, title, body)
}

// lines makes up the lines from one number to another of an endless text.
func lines(from, to int) (text string) {
	for n := from; n < to; n++ {
		random := rand.New(rand.NewPCG(uint64(n), 0))
		for range 8 {
			text += fmt.Sprintf("w%x ", random.IntN(1<<16))
		}
		text += "\n"
	}
	return text
}

func TestExactCopiesDifferOnlyInNameOrIdleWhitespace(t *testing.T) {
	const body = "Check the build.\n\n- First\n  - Then `a  b`\n\n```py\nif x:\n  go()\n\nend()\n```\n\n    make  all\n\n    make test\n"
	original := library{"SKILL.md": document("ship-it", "Ship It", "Ships.", body), "run.sh": "echo a\n", "notes.md": "Some notes.\n"}
	for name, c := range map[string]struct {
		file, old, new string
		exact          bool
	}{
		"the name":             {"SKILL.md", "name: ship-it", "name:  'other'", true},
		"the title, as a name": {"SKILL.md", "# Ship It", "# Other", true},
		"blank lines":          {"SKILL.md", "build.\n", "build.  \n\n \n", true},
		"spaces in prose":      {"SKILL.md", "Check the", "Check   the", true},
		"a reference's ends":   {"notes.md", "\n", "\r\n\r\n", true},
		"another title":        {"SKILL.md", "# Ship It", "# Only on Fridays", false},
		"the description":      {"SKILL.md", "Ships.", "Ships it.", false},
		"privacy":              {"SKILL.md", "Ships.", "Ships.\nprivate: true", false},
		"a list's nesting":     {"SKILL.md", "  - Then", "- Then", false},
		"inline code":          {"SKILL.md", "a  b", "a b", false},
		"an indent in a fence": {"SKILL.md", "end()", "  end()", false},
		"a gap in a fence":     {"SKILL.md", "go()\n\n", "go()\n", false},
		"indented code":        {"SKILL.md", "make  all", "make all", false},
		"a gap in that":        {"SKILL.md", "all\n\n", "all\n", false},
		"a script":             {"run.sh", "echo a", "echo  a", false},
		"one more file":        {"more.md", "", "More.", false},
	} {
		t.Run(name, func(t *testing.T) {
			l := library{}
			for path, text := range original {
				l["ship-it/"+path], l["other/"+path] = text, text
			}
			l["other/"+c.file] = strings.Replace(original[c.file], c.old, c.new, 1)
			groups, err := dedupe.FindExact(t.Context(), l.snapshot())
			if err != nil || (len(groups) == 1) != c.exact {
				t.Errorf("found %v, %v", groups, err)
			}
		})
	}
}

func TestASkillThatNeedsItsNameIsNoExactCopy(t *testing.T) {
	for text, needs := range map[string]bool{
		"Run ~/.claude/skills/ship/run.sh": true, "Run `ship/run.sh`": true, "Type /ship now": true, "See ../ship": true,
		"We ship at https://example.com/ship": false, "See skills/shipping": false,
	} {
		l := library{}
		for _, name := range []string{"ship", "x", "y"} {
			l[name+"/SKILL.md"], l[name+"/run.sh"] = document(name, "Ship", "Ships.", text+"\n"+lines(0, 20)), "true\n"
		}
		if needs {
			wantGroups(t, l.snapshot(), "exact x y", "near ship x y")
		} else {
			wantGroups(t, l.snapshot(), "exact ship x y")
		}
		l["x/run.sh"] = `service=$(basename "$(dirname "$0")")`
		l["y/run.sh"] = l["x/run.sh"]
		wantGroups(t, l.snapshot(), "near ship x y")
	}
}

func TestATemplatesSkillsAreNotDuplicates(t *testing.T) { // E11
	english := []string{"Acme", "Acme Mail", "Acme Books", "S3", "C", "C++"}
	const chinese = "先确认@已经连接，再查找可用的工具。每次调用之前都要读取最新的参数说明，不要凭记忆填写。遇到限流时等待一分钟后重试。" +
		"列表结果可能分页，需要一直读取到最后一页。完成以后把@返回的编号告诉用户，并且说明哪些步骤失败了。"
	for name, c := range map[string]struct {
		title, description, body string
		services                 []string
	}{
		"in every part":    {"@ automation", "Automate @ tasks.", "Connect @.\n" + lines(0, 30) + "Ask @ for its tools.\n", english},
		"in the head only": {"Working with @", "Use for @.", lines(0, 200), english},
		"under one title":  {"Integration", "Automate @ tasks.", "Connect @.\n" + lines(0, 15) + "Ask @.\n", []string{"Acme", "Globex", "Initech"}},
		"in Chinese":       {"@自动化", "通过接口自动处理@的任务。", chinese, []string{"飞书", "钉钉", "企业微信", "微信"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := library{}
			for i, service := range c.services {
				name := fmt.Sprint("s", i)
				l[name+"/SKILL.md"] = strings.ReplaceAll(document(name, c.title, c.description, c.body), "@", service)
				wantGroups(t, l.snapshot())
			}
			l["t/SKILL.md"] = strings.Replace(l["s1/SKILL.md"], "name: s1", "name: t", 1) + "最后记录日志。\n"
			wantGroups(t, l.snapshot(), "near s1 t")
		})
	}
}

func TestALongCopyIsFoundUnderAnotherTitle(t *testing.T) {
	// The new title's word is in both texts, but far from the most used.
	body := strings.Repeat(lines(0, 30), 5) + "Follow the workflow.\nEnd the workflow.\n"
	wantGroups(t, library{
		"ship/SKILL.md": document("ship", "Ship", "Ships.", body),
		"ours/SKILL.md": document("ours", "Our workflow", "Ships.", body),
	}.snapshot(), "near ours ship")
}

func TestACopyIsFoundInAHugeFamily(t *testing.T) { // E11
	l, body := library{}, lines(0, 15)+"Connect to @ first.\n"+lines(15, 30)
	add := func(name, service, more string) {
		l[name+"/SKILL.md"] = strings.ReplaceAll(document(name, "@ automation", "Automate @ tasks.", body+more), "@", service)
	}
	for i := range 2000 {
		add(fmt.Sprintf("vendor%d-books", i), fmt.Sprint("Vendor", i), "")
	}
	add("vendor1500_books", "Vendor1500", lines(100, 200))
	add("work", "Vendor1700", lines(50, 52))
	wantGroups(t, l.snapshot(), "near vendor1500-books vendor1500_books", "near vendor1700-books work")
}

func TestOneNameIsNotEnough(t *testing.T) { // G4
	wantGroups(t, library{
		"web-search/SKILL.md": document("search", "Search", "Finds pages.", lines(0, 30)),
		"web_search/SKILL.md": document("search", "Search", "Looks for papers.", lines(30, 60)),
	}.snapshot())
}

func TestUnlikeSkillsAreNotChained(t *testing.T) {
	l := library{}
	for i := range 12 { // each shares most of its text with the next, and none with the fifth after it
		name := fmt.Sprintf("s%02d", i)
		l[name+"/SKILL.md"] = document(name, "Notes", "Notes.", lines(i*10, i*10+50))
	}
	groups := find(t, l.snapshot())
	for _, g := range groups {
		if len(g.Skills) > 5 || g.Similarity <= 0 {
			t.Errorf("%d skills are in one group, %v alike", len(g.Skills), g.Similarity)
		}
	}
	if len(groups) < 2 {
		t.Errorf("found %d groups, want neighbours together", len(groups))
	}
}

func TestManyCopiesAreOneGroup(t *testing.T) {
	l := library{}
	for i := range 300 {
		name := fmt.Sprint("s", i)
		l[name+"/SKILL.md"] = document(name, name, "Notes.", lines(0, 40)+lines(100+i, 101+i))
	}
	if groups := find(t, l.snapshot()); len(groups) != 1 || len(groups[0].Skills) != 300 {
		t.Errorf("found %d groups, want one of all", len(groups))
	}
}

func TestAPurgedSkillIsPassedOverAndACancelledScanFails(t *testing.T) {
	l := library{}
	for _, name := range []string{"a", "b", "c"} {
		l[name+"/SKILL.md"] = document(name, name, "Notes.", lines(0, 9))
	}
	s := l.snapshot()
	delete(s.Blobs.(blobs), skill.Sum([]byte(l["b/SKILL.md"])))
	wantGroups(t, s, "exact a c")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dedupe.Find(ctx, s); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
