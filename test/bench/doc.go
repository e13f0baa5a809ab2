// Package bench measures the real binary from outside, on Linux:
//
//	go test -tags bench -run '^$' -bench . -benchtime 1x -timeout 30m ./test/bench
//
// Each benchmark takes its own samples, and reports its figure beside a baseline
// from the same run. None fails for being slow.
package bench
