//go:build linux

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"skillclaw/test/fake/front"
	"skillclaw/test/fake/minio"
	"skillclaw/test/rig"
)

var raceSeed = flag.Uint64("race-seed", 1, "chooses the saves and kills of TestRacingSavesAndKillsLoseNothing")

const (
	racers, racedSkills, racedSaves = 10, 8, 1000

	sharedLineEvery = 25 // saves, on average; each of the others has a line to itself
	killEvery       = 25
	longestDowntime = 60 // saves
)

// It is not parallel, since it would starve the tests beside it.
func TestRacingSavesAndKillsLoseNothing(t *testing.T) {
	bucket := minio.Start(t).Server
	members := startRacers(t, bucket)
	random := rand.New(rand.NewPCG(*raceSeed, 0))

	var tokens []string
	overwritten := map[string]bool{} // by someone who had them before their eyes
	kills := 0
	for n := range racedSaves {
		line := n + 1
		if random.IntN(sharedLineEvery) == 0 {
			line = 0
		}
		token := fmt.Sprintf("save-%04d", n)
		tokens = append(tokens, token)
		overwritten[members[random.IntN(racers)].save(t, racedSkill(n), line, token)] = true

		time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
		victim, downtime := members[random.IntN(racers)], random.IntN(longestDowntime)
		if random.IntN(killEvery) == 0 && victim.up() {
			victim.Kill()
			victim.restartAt, kills = n+1+downtime, kills+1
		}
		for _, m := range members {
			m.revive(t, n)
		}
	}
	for _, m := range members {
		rig.Within(t, 2*time.Minute, func() error { return m.awaitUp(t) })
	}
	for range 2 { // everyone sends, and then everyone has heard
		for _, m := range members {
			m.Sync()
		}
	}

	latest, sides := wantAgreement(t, members)
	inLatest, inSides := 0, 0
	for _, token := range tokens {
		switch {
		case strings.Contains(latest, token):
			inLatest++
		case strings.Contains(sides, token):
			inSides++
		case !overwritten[token]:
			t.Errorf("%s is lost", token)
		}
	}
	merges, lost := countMerges(members[0].Machine), countLostRaces(bucket)
	t.Logf("seed %d: %d kills, %d merges, %d lost races; %d saves are in the latest versions, and %d in conflicts",
		*raceSeed, kills, merges, lost, inLatest, inSides)
	if kills < 10 || merges < 10 || lost < 10 || inLatest <= racedSaves/2 || inSides == 0 {
		t.Error("that is too tame a run to prove anything")
	}
}

func racedSkill(n int) string { return fmt.Sprint("skill-", n%racedSkills) }

// A racer saves in Claude Code's folder, whether or not their daemon runs. Codex's only shows the library.
type racer struct {
	*rig.Machine
	mode      rig.Mode
	restartAt int        // the save after which the daemon comes back; 0 unless it is dead
	started   chan error // nil unless it is starting
	refused   int        // saves
}

func startRacers(t *testing.T, bucket *front.Server) (members []*racer) {
	for i := range racers {
		m := &racer{Machine: rig.NewMachine(t, fmt.Sprint("racer", i), "claude", "codex"), mode: []rig.Mode{rig.Plain, rig.FUSE}[i%2]}
		m.UseBucket("sharing", bucket)
		m.Mount(m.mode)
		members = append(members, m)
	}
	for i := range racedSkills {
		text := fmt.Sprintf("---\nname: %s\ndescription: Raced.\n---\n0. shared\n", racedSkill(i))
		for n := i; n < racedSaves; n += racedSkills {
			text += fmt.Sprintf("%d. free\n", n+1)
		}
		members[0].Claude.Write(racedSkill(i)+"/SKILL.md", text)
	}
	for _, m := range members {
		m.Sync()
	}
	return members
}

// save puts a token on a line, and returns the one that was there.
func (m *racer) save(t *testing.T, skill string, line int, token string) (replaced string) {
	for {
		// A mount refuses a write to a file that was opened in the instant of an update. The person saves again.
		old, err := rewriteStep(m.Claude.Join(skill+"/SKILL.md"), line, token)
		if !errors.Is(err, syscall.ESTALE) {
			rig.Check(t, err)
			return step(old, line)
		}
		time.Sleep(20 * time.Millisecond)
		if m.refused++; m.refused > racedSaves/100 {
			t.Fatalf("%s has had %d saves refused: %v", m.Name, m.refused, err)
		}
	}
}

// rewriteStep returns the text that it found. The file stays open from the read to the write,
// since a stale buffer that differs on one line alone can't be told from a deliberate edit.
func rewriteStep(path string, line int, words string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	old, err := io.ReadAll(file)
	if err == nil {
		_, err = file.WriteAt([]byte(rig.WithStep(string(old), line, words)), 0) // it never gets shorter
	}
	return string(old), errors.Join(err, file.Close())
}

func (m *racer) up() bool { return m.restartAt == 0 && m.started == nil }

// revive starts a dead daemon once its time has come. The saves go on while it starts.
func (m *racer) revive(t *testing.T, n int) {
	if m.restartAt > 0 && n >= m.restartAt {
		args := []string{"mount", "--daemon"}
		if m.mode == rig.Plain {
			args = append(args, "--plain")
		}
		started := make(chan error, 1)
		go func() { started <- m.Run(args...).Err }()
		m.restartAt, m.started = 0, started
	}
	select {
	case err := <-m.started:
		rig.Check(t, err)
		m.WantMode(m.mode)
		m.started = nil
	default:
	}
}

func (m *racer) awaitUp(t *testing.T) error {
	if m.revive(t, m.restartAt); !m.up() {
		return fmt.Errorf("%s is still starting", m.Name)
	}
	return nil
}

// wantAgreement requires that every folder shows the same versions, but where it has a listed conflict.
// It returns the text of those versions, and that of the conflicts' sides.
func wantAgreement(t *testing.T, members []*racer) (latest, sides string) {
	want := members[0].Codex.Snapshot()
	for _, m := range members {
		status := m.Status()
		if status.Unsent > 0 || len(status.Problems) > 0 {
			t.Errorf("%s has not settled: %+v", m.Name, status)
		}
		for i := range racedSkills {
			name := racedSkill(i)
			m.Codex.Want(name+"/SKILL.md", want[name+"/SKILL.md"].Data)
			if slices.Contains(status.Conflicted(), name) {
				sides += m.MustRun("skills", "diff", name)
			} else {
				m.Claude.Want(name+"/SKILL.md", want[name+"/SKILL.md"].Data)
			}
		}
	}
	for _, file := range want {
		latest += file.Data
	}
	return latest, sides
}

func countMerges(m *rig.Machine) (merges int) {
	for i := range racedSkills {
		for _, version := range m.Log(racedSkill(i)) {
			if strings.Contains(version.Reason, "merged") {
				merges++
			}
		}
	}
	return merges
}

// countLostRaces counts the tries at a commit's number after the first.
func countLostRaces(bucket *front.Server) (lost int) {
	tried := map[string]bool{}
	for _, r := range bucket.Take() {
		if r.Method == "PUT" && strings.HasPrefix(r.Key, "team/log/") {
			if tried[r.Key] {
				lost++
			}
			tried[r.Key] = true
		}
	}
	return lost
}
