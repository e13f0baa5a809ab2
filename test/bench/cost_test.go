//go:build bench && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"skillclaw/test/fake/front"
	"skillclaw/test/rig"
)

// BenchmarkCost counts at the store what an edit costs in a library of 10,000 skills, with 100 as the
// baseline, and what a member costs who only polls. From those it works out a month's bill on S3.
func BenchmarkCost(b *testing.B) {
	var small, large costs
	if !b.Run("100", func(b *testing.B) { small = measureCosts(b, 100) }) ||
		!b.Run("10000", func(b *testing.B) { large = measureCosts(b, 10_000) }) {
		return
	}
	b.Run("edit", func(b *testing.B) {
		reportTraffic(b, "log", large.commit, small.commit)
		reportTraffic(b, "packs", large.packs, small.packs)
		reportTraffic(b, "mirror", large.pass, small.pass)
	})
	b.Run("month", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		for _, members := range []float64{10, 1000} {
			b.ReportMetric(large.month(members), fmt.Sprintf("USD-for-%.0f", members))
		}
	})
}

type costs struct {
	commit, packs traffic // for one edit
	pass          traffic // of the mirror, for one edit that shares it with no other
	poll, look    traffic // one of the log, and one at the mirror
}

// How often a member polls and looks, in seconds, while the group is active and once it is not.
const activePoll, activeLook, idlePoll, idleLook = 1, 15, 30, 60

// month assumes that every machine is always on, that the group is active for 8 hours on each of 22 days, and that
// each member makes 5 edits on such a day. Every edit has a mirror pass of its own, which is the dearest case.
func (c costs) month(members float64) (dollars float64) {
	const hour, workdays, editsADay = 3600.0, 22, 5
	const active = workdays * 8 * hour
	const idle = 30*24*hour - active
	const polls, looks = active/activePoll + idle/idlePoll, active/activeLook + idle/idleLook
	edits := members * workdays * editsADay
	// A member reads each commit, and the state of the chores at any look that finds a change.
	news := traffic{reads: edits + min(2*edits, active/activeLook)}
	return members*(polls*c.poll.dollars()+looks*c.look.dollars()+news.dollars()) +
		edits*(c.commit.dollars()+c.packs.dollars()+c.pass.dollars())
}

// measureCosts also reports the polls, and the daemon's memory after its pass.
func measureCosts(b *testing.B, skills int) (c costs) {
	h := library(b, skills)
	s := h.serve(b)
	m := bucketMember(b, s, "alice", "claude", "codex", "hermes")
	awaitIdle(b)
	c.poll, c.look = measurePolls(b, s)
	c.commit, c.pass = measureEdit(b, s, m)
	awaitIdle(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.poll.requests(), "requests/poll")
	b.ReportMetric(c.look.requests(), "requests/look")
	b.ReportMetric(float64(daemonUsage(b).rss)/1e6, "rss-MB")
	m.Stop()

	// Packs are merged ever more seldom as they grow, so it takes this many edits to see the checkpoint written again.
	edits := max(2*skills, 1000)
	h.packs.traffic = traffic{}
	for range edits {
		h.edit()
		h.commit()
	}
	c.packs = h.packs.per(float64(edits))
	return c
}

// measurePolls watches an active member of a group in which nothing happens.
func measurePolls(b *testing.B, s *front.Server) (poll, look traffic) {
	const seconds = activeLook
	awaitLull(b, s)
	time.Sleep(seconds * time.Second)
	log, look := takeTraffic(s)
	return log.per(seconds / activePoll), look
}

// measureEdit counts an edit up to its commit, and then the pass that follows.
func measureEdit(b *testing.B, s *front.Server, m *rig.Machine) (commit, pass traffic) {
	awaitLull(b, s)
	revise(m, 1)
	awaitRequest(b, s, "PUT", logPrefix)
	time.Sleep(activePoll * time.Second / 2) // for the answer, and anything that it leads to
	commit, _ = takeTraffic(s)
	awaitPass(b, s)
	_, pass = takeTraffic(s)
	return commit, pass
}
