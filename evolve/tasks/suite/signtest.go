package suite

import "math"

// SignTest is the two-sided exact binomial test on paired runs, of which onlyA
// were passed by A alone and onlyB by B alone. It returns the chance of a split
// at least this uneven if the two are equally good.
func SignTest(onlyA, onlyB int) float64 {
	n, fewer := onlyA+onlyB, min(onlyA, onlyB)
	if n-2*fewer <= 1 {
		return 1
	}
	// 2^n overflows past a thousand pairs, so the tail is summed in units of its largest term.
	sum, term := 0.0, 1.0
	for k := fewer; k >= 0; k-- {
		sum += term
		term *= float64(k) / float64(n-k+1)
	}
	largest := logFactorial(n) - logFactorial(fewer) - logFactorial(n-fewer) - float64(n)*math.Ln2
	return min(math.Exp(largest+math.Log(2*sum)), 1)
}

func logFactorial(n int) float64 {
	log, _ := math.Lgamma(float64(n + 1))
	return log
}
