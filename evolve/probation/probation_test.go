package probation

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The kth smallest of n uniform numbers has the distribution Beta(k, n+1-k).
func sample(random *rand.Rand, r Record) float64 {
	numbers := make([]float64, r.Total()+priorBad+priorGood-1)
	for i := range numbers {
		numbers[i] = random.Float64()
	}
	slices.Sort(numbers)
	return numbers[r.Bad+priorBad-1]
}

func TestTheSumAgreesWithSampling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		earlier, later, worse := Record{random.IntN(20), random.IntN(10)}, Record{random.IntN(20), random.IntN(10)}, 0.0
		const samples = 4000
		for range samples {
			if sample(random, later) > sample(random, earlier) {
				worse++
			}
		}
		if got := chanceWorse(earlier, later); math.Abs(got-worse/samples) > 0.03 {
			t.Errorf("%v, then %v: the sum gives %.3f, and sampling %.3f", earlier, later, got, worse/samples)
		}
	}
}

func TestOnlyAClearRegressionCounts(t *testing.T) {
	for records, want := range map[[2]Record]bool{
		{{100, 0}, {0, 2}}:     false,
		{{10, 1}, {0, 3}}:      true,
		{{10, 3}, {8, 4}}:      false,
		{{0, 1}, {0, 3}}:       false,
		{{}, {0, 6}}:           true,
		{{900, 100}, {35, 15}}: true,
	} {
		if Regressed(records[0], records[1]) != want {
			t.Errorf("%v: want %t", records, want)
		}
	}
}
