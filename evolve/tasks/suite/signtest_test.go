package suite

import (
	"math"
	"math/big"
	"testing"
)

// countSplits gets the same chance from whole numbers, by its definition.
func countSplits(a, b int) float64 {
	n, uneven, ways := a+b, new(big.Int), big.NewInt(1)
	for k := range n + 1 {
		if min(k, n-k) <= min(a, b) {
			uneven.Add(uneven, ways)
		}
		ways.Div(ways.Mul(ways, big.NewInt(int64(n-k))), big.NewInt(int64(k+1)))
	}
	p, _ := new(big.Rat).SetFrac(uneven, new(big.Int).Lsh(big.NewInt(1), uint(n))).Float64()
	return p
}

func TestSignTest(t *testing.T) {
	counts := []int{500, 560, 1000, 5000, 5002, 5200}
	for n := range 20 {
		counts = append(counts, n)
	}
	for _, a := range counts {
		for _, b := range counts {
			if got, want := SignTest(a, b), countSplits(a, b); !(math.Abs(got-want) <= want*1e-9+1e-300) {
				t.Errorf("%d against %d gives %g, want %g", a, b, got, want)
			}
		}
	}
}
