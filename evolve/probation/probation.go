// Package probation tells from the outcomes of sessions whether a version of a skill is clearly worse than the one before.
package probation

import (
	"math"
	"time"
)

// A version is on probation for its first sessions and days. Later failures more likely mean that the world has changed.
const (
	Sessions = 50
	Lasts    = 14 * 24 * time.Hour
)

const (
	leastBad = 3
	sure     = 0.95
	// Before any session, a skill is taken to fail one time in four.
	priorBad, priorGood = 1, 3
)

// Record counts the sessions that a version served well and badly.
type Record struct{ Good, Bad int }

// Add counts a session.
func (r *Record) Add(well bool) {
	if well {
		r.Good++
	} else {
		r.Bad++
	}
}

// Total is the number of sessions.
func (r Record) Total() int { return r.Good + r.Bad }

// Regressed reports whether the later version is all but sure to fail more often than the earlier.
func Regressed(earlier, later Record) bool {
	return later.Bad >= leastBad && chanceWorse(earlier, later) >= sure
}

// chanceWorse is the probability that one beta-distributed rate exceeds another, as a finite sum.
func chanceWorse(earlier, later Record) (chance float64) {
	a, b := float64(earlier.Bad+priorBad), float64(earlier.Good+priorGood)
	d := float64(later.Good + priorGood)
	for i := 0.0; i < float64(later.Bad+priorBad); i++ {
		chance += math.Exp(logBeta(a+i, b+d) - math.Log(d+i) - logBeta(1+i, d) - logBeta(a, b))
	}
	return chance
}

func logBeta(a, b float64) float64 {
	x, _ := math.Lgamma(a)
	y, _ := math.Lgamma(b)
	z, _ := math.Lgamma(a + b)
	return x + y - z
}
