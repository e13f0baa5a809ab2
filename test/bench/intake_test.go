//go:build bench && linux

package bench

import (
	"testing"

	"skillclaw/test/rig"
)

const intakeSkills, intakeRounds = 1000, 5

// BenchmarkIntakeAtMount times a first mount of a full folder, against committing that tree to git.
func BenchmarkIntakeAtMount(b *testing.B) {
	rig.NeedTools(b, "git")
	bothModes(b, func(b *testing.B, mode rig.Mode) {
		var ours, git []float64
		for range intakeRounds {
			m := rig.NewMachine(b, "alice", "claude")
			writeLibrary(m.Claude, intakeSkills)
			ours = append(ours, timeMount(m, mode))
			wantSkills(b, m, intakeSkills)
			m.Stop()
			git = append(git, timeGit(m))
		}
		report(b, "intake", "ms", median(ours), median(git))
	})
}

// BenchmarkIntakeWhileServing times putting skills in a served folder until
// `skills sync` returns, against committing that tree to git. The copy is part of
// the figure, since the daemon works during it. Into a FUSE mount, a move is a
// copy that also sets each file's owner, mode, times and ACL.
func BenchmarkIntakeWhileServing(b *testing.B) {
	b.Run("cp", func(b *testing.B) { benchmarkArrival(b, "cp -r") })
	b.Run("mv", func(b *testing.B) { benchmarkArrival(b, "mv") })
}

func benchmarkArrival(b *testing.B, tool string) {
	rig.NeedTools(b, "git")
	bothModes(b, func(b *testing.B, mode rig.Mode) {
		var ours, move, git []float64
		for range intakeRounds {
			m := rig.NewMachine(b, "alice", "claude")
			m.Mount(mode)
			incoming := m.Home.Mkdir("incoming")
			writeLibrary(incoming, intakeSkills)
			ours = append(ours, timeOnQuietDisk(func() {
				move = append(move, timed(func() { m.Sh(incoming, tool+" -- * ../.claude/skills") }))
				m.Sync()
			}))
			wantSkills(b, m, intakeSkills)
			m.Stop()
			git = append(git, timeGit(m))
		}
		report(b, "intake", "ms", median(ours), median(git))
		b.ReportMetric(median(move), "copy-ms")
	})
}

func timeGit(m *rig.Machine) float64 {
	repo := m.Home.Mkdir("repo")
	writeLibrary(repo, intakeSkills)
	m.Sh(repo, `git init -q
		git config user.name alice
		git config user.email alice@example.com
		git config maintenance.auto false`)
	return timeOnQuietDisk(func() { m.Sh(repo, "git add -A && git commit -q -m 'Add skills'") })
}
