// Package sim runs real sync engines against each other on simulated time, with
// folders, databases and stores in memory, and checks that no change is lost.
//
// A seed decides everything: who edits what, how long each request takes, and
// what breaks. Every line that a person writes is unique, so the checks need no
// merge of their own to tell where it went.
//
//	go test ./test/sim -run Seeds -first 1 -seeds 100000 -timeout 2h
//	go test ./test/sim -run Seeds -first 4711 -seeds 1 -story -v
package sim
