// Package e2e tests skillclaw from outside: the real binary, real mounts and
// real editors, in scratch homes. The tests run on Linux.
//
// They mostly wait, so run many at once:
//
//	go test -race -parallel 8 ./test/e2e
package e2e
