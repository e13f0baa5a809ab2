//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"skillclaw/test/rig"
)

// BenchmarkDashboard times every page, against the same page on a library a thousandth the size.
func BenchmarkDashboard(b *testing.B) {
	const requests = 21
	small, large := dashboardOn(b, 10, 50), dashboardOn(b, 10_000, 50_000)
	for name, path := range map[string]string{
		"overview": "/", "skills": "/skills?sort=newest", "skill-search": "/skills?q=rotate+the+expired+certificate", "skill": "/skills/" + skillName(3),
		"versions": "/skills/" + skillName(3) + "/versions", "review": "/review", "sessions": "/sessions", "session-search": "/sessions?q=the",
		"stored": "/sessions?from=store", "session": "/sessions/s7", "wiki": "/wiki", "api-overview": "/api/v1/overview",
	} {
		var times [2][]float64
		for range requests {
			for i, d := range []*rig.Dashboard{large, small} {
				times[i] = append(times[i], timed(func() { d.Get(path) }))
			}
			time.Sleep(50 * time.Millisecond) // so that the run spans the work that is done in the background
		}
		report(b, name, "ms", median(times[0]), median(times[1]))
		b.ReportMetric(slices.Max(times[0]), name+"-worst-ms")
	}
}

func dashboardOn(b *testing.B, skills, sessions int) *rig.Dashboard {
	m := rig.NewMachine(b, "ann", "claude")
	writeLibrary(m.Claude, skills)
	m.Mount(rig.Plain)
	for i := range sessions {
		id, at := fmt.Sprint("s", i), time.Now().Add(-time.Duration(i)*28*24*time.Hour/time.Duration(sessions))
		m.Home.Write(fmt.Sprintf(".claude/projects/p%d/%s.jsonl", i%50, id), rig.Transcript(id, fmt.Sprint("/work/p", i%50), at, newWriter(i).sentence(), "Done.",
			rig.Step{Tool: "Skill", Input: skillName(i * i % skills), Output: "Launching it"}, rig.Step{Tool: "Bash", Input: "make", Output: "Exit code 1", Failed: i%5 == 0}))
	}
	importing := m.Command(b.Context(), rig.Binary(), "sessions", "import", "--yes") // which takes longer than a test's command may
	if out, err := importing.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	d := m.Dashboard()
	wantSkills(b, m, skills)
	if overview := d.Get("/api/v1/overview"); gjson.Get(overview, "counts.sessions").Int() < int64(sessions) {
		b.Fatalf("want %d sessions: %.500s", sessions, overview)
	}
	return d
}
