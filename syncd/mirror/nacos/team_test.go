package nacos_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/mirror/nacos"
	"skillclaw/syncd/store/local"
	fake "skillclaw/test/fake/nacos"
)

type files = fake.Files

// steps returns a skill whose steps are far enough apart to merge.
func steps(name string) files {
	text := "---\nname: " + name + "\ndescription: Does it\n---\n"
	for step := 1; step <= 6; step++ {
		text += fmt.Sprintf("\n## Part %d\n\nStep %d.\n", step, step)
	}
	return files{"SKILL.md": text}
}

func with(f files, path, text string) files {
	f = maps.Clone(f)
	f[path] = text
	return f
}

func edited(f files, step int, words string) files {
	label := fmt.Sprintf("Step %d.", step)
	return with(f, "SKILL.md", strings.Replace(f["SKILL.md"], label, label+" "+words, 1))
}

func withHeader(f files, front string) files {
	_, body, _ := strings.Cut(f["SKILL.md"], "\n---\n")
	return with(f, "SKILL.md", "---\n"+front+"\n---\n"+body)
}

// team is a registry and the members who meet in it.
type team struct {
	*fake.Server
	t       *testing.T
	members []*member
}

func newTeam(t *testing.T, opts fake.Options) *team {
	t.Parallel()
	return &team{Server: fake.New(t, opts), t: t}
}

// member has a log of its own.
type member struct {
	*nacos.Mirror
	t        *testing.T
	opts     nacos.Options
	store    local.Store
	log      *memoryLog
	problems []mirror.Problem
}

func (tm *team) join(opts nacos.Options) *member {
	opts.Server = tm.URL
	m := &member{t: tm.t, opts: opts, log: newMemoryLog()}
	m.loseNotes()
	tm.members = append(tm.members, m)
	return m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// settle syncs everyone, and then requires that more passes change nothing anywhere.
func (tm *team) settle() {
	tm.t.Helper()
	activity := func() int {
		n := 0
		for _, m := range tm.members {
			m.sync()
			n += int(m.log.changes)
		}
		return n + tm.Writes() + tm.Downloads()
	}
	for range 2 * len(tm.members) {
		activity()
	}
	if before := activity(); activity() != before {
		tm.t.Fatal("the members do not come to rest")
	}
}

// restart stands also for another member taking over a shared log.
func (m *member) restart() {
	var err error
	m.Mirror, err = nacos.New(m.opts, m.store, "group")
	check(m.t, err)
}

func (m *member) loseNotes() {
	m.store = local.Store(m.t.TempDir())
	m.restart()
}

func (m *member) try() (mirror.Report, error) {
	report, err := m.Sync(m.t.Context(), mirror.Pass{Log: m.log, Since: m.log.since})
	if err == nil {
		m.log.since = m.log.changes
	}
	return report, err
}

func (m *member) sync() mirror.Report {
	m.t.Helper()
	report, err := m.try()
	check(m.t, err)
	m.problems = report.Problems
	return report
}

func (m *member) mark() string {
	m.t.Helper()
	mark, err := m.Mark(m.t.Context())
	check(m.t, err)
	return mark
}

func (m *member) save(name string, f files) {
	m.log.commit(group.Change{Skill: name, Files: m.log.tree(f)})
}

func (m *member) edit(step int, words string) { m.save("pdf", edited(m.has("pdf"), step, words)) }

func (m *member) remove(name string) { m.log.commit(group.Change{Skill: name, Removed: true}) }

func (m *member) has(name string) files {
	if head := m.log.heads[name]; head.Live() {
		return m.log.files(head.Files)
	}
	return nil
}

func (m *member) want(name string, want files) {
	m.t.Helper()
	if got := m.has(name); !maps.Equal(got, want) {
		m.t.Fatalf("the log has %s as\n%q, want\n%q", name, got, want)
	}
}

// wantProblems requires one problem for each text, in order.
func (m *member) wantProblems(texts ...string) {
	m.t.Helper()
	ok := len(m.problems) == len(texts)
	for i := 0; ok && i < len(texts); i++ {
		ok = strings.Contains(m.problems[i].Skill+": "+m.problems[i].Message, texts[i])
	}
	if !ok {
		m.t.Fatalf("got problems %q, want %q", m.problems, texts)
	}
}
