//go:build bench && linux

package bench

import (
	"strings"
	"testing"
	"time"

	"skillclaw/test/fake/front"
)

const logPrefix, packPrefix = groupID + "/log/", groupID + "/packs/"

// traffic is requests, by the classes that S3 prices, and the bytes of the objects that they moved.
type traffic struct{ reads, writes, deletes, bytes float64 }

func (t *traffic) count(method string) {
	switch method {
	case "GET", "HEAD":
		t.reads++
	case "DELETE":
		t.deletes++
	default: // a LIST is priced as a PUT
		t.writes++
	}
}

func (t traffic) requests() float64 { return t.reads + t.writes + t.deletes }

// dollars is at the prices of S3's standard class, where deleting is free.
func (t traffic) dollars() float64 { return (0.40*t.reads + 5.00*t.writes) / 1e6 }

func (t traffic) per(n float64) traffic {
	return traffic{t.reads / n, t.writes / n, t.deletes / n, t.bytes / n}
}

// takeTraffic returns what a server has seen since it was last asked, of the log and of all else.
func takeTraffic(s *front.Server) (log, other traffic) {
	log.bytes = float64(s.Bytes(logPrefix))
	other.bytes = float64(s.Bytes("")) - log.bytes
	for _, r := range s.Take() {
		if strings.HasPrefix(r.Key, logPrefix) {
			log.count(r.Method)
		} else {
			other.count(r.Method)
		}
	}
	return log, other
}

// reportTraffic gives requests and kilobytes beside their baselines.
func reportTraffic(b *testing.B, name string, figure, baseline traffic) {
	report(b, name, "requests", figure.requests(), baseline.requests())
	report(b, name+"-size", "KB", figure.bytes/1e3, baseline.bytes/1e3)
}

func awaitRequest(b *testing.B, s *front.Server, method, prefix string) {
	for start := time.Now(); s.Count(method, prefix) == 0; time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			b.Fatalf("no %s of %s arrived", method, prefix)
		}
	}
}

// awaitPass waits for the end of a member's chores.
func awaitPass(b *testing.B, s *front.Server) {
	awaitRequest(b, s, "PUT", groupID+"/upkeep.json")
	time.Sleep(500 * time.Millisecond) // for the lease to be given back
}

// awaitLull starts a server's count between two polls of its only member.
func awaitLull(b *testing.B, s *front.Server) {
	s.Take()
	awaitRequest(b, s, "GET", logPrefix)
	time.Sleep(300 * time.Millisecond)
	s.Take()
}
