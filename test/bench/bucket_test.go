//go:build bench && linux

package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"skillclaw/test/fake/front"
	"skillclaw/test/rig"
)

// s3Latency is about what S3 takes to answer a small request from an office in its region.
const s3Latency = 50 * time.Millisecond

// BenchmarkBucketSave reports the time from a save until an active teammate has it, on a bucket as slow as S3,
// and the most writes that the bucket had seen by then. The baseline is the saver's other folder.
func BenchmarkBucketSave(b *testing.B) {
	const skills, saves, countedSaves = 100, 30, 2
	s := library(b, skills).serve(b)
	alice, bob := bucketMember(b, s, "alice", "claude", "codex"), bucketMember(b, s, "bob", "claude")
	s.Set(front.Faults{Latency: s3Latency})
	random := rand.New(rand.NewPCG(1, 0))
	var d delays
	var puts []float64
	for i := range saves {
		if 0 < i && i <= countedSaves { // so that no earlier save is left to mirror
			awaitPass(b, s)
		}
		// Uneven pauses keep the saves from falling into step with the poll.
		time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
		s.Take()
		start := time.Now()
		file, text := revise(alice, i)
		took := awaitText(b, start, file, text, alice.Codex, bob.Claude)
		d.folder, d.teammate = append(d.folder, took[0]), append(d.teammate, took[1])
		puts = append(puts, float64(s.Count("PUT", "")))
	}
	report(b, "teammate-p95", "ms", percentile(d.teammate, 95), percentile(d.folder, 95))
	b.ReportMetric(puts[0], "first-PUTs") // a device tries the store's condition once
	b.ReportMetric(slices.Max(puts[1:1+countedSaves]), "PUTs")
}

// library returns a group whose skills were all pushed at once, a few edits ago.
func library(b *testing.B, skills int) *history {
	h := newHistory(b)
	for range skills {
		h.add()
	}
	h.commit()
	for range 2 { // a writer rereads the last two commits, and these are of the usual size
		h.edit()
		h.commit()
	}
	return h
}

// bucketMember returns a machine that has joined the group in a bucket, and has nothing left to do.
func bucketMember(b *testing.B, s *front.Server, name string, agents ...string) *rig.Machine {
	m := rig.NewMachine(b, name, agents...)
	m.MustRun("config", "mount.max_listed", "0")
	m.UseBucket("sharing", s)
	m.Mount(rig.FUSE)
	m.Sync()
	return m
}

// revise adds a line to a skill.
func revise(m *rig.Machine, i int) (file, text string) {
	file = skillName(i) + "/SKILL.md"
	text = m.Claude.Read(file) + "\nRevised.\n"
	m.Claude.Write(file, text)
	return file, text
}
