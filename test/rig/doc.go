// Package rig drives the real skillclaw binary from tests and benchmarks, on Linux.
//
// A test package calls [Main] from TestMain. Each test then makes a [Machine]
// for every person in its story, and works in that machine's folders with
// ordinary file calls, as an editor or an agent would. A machine has a scratch
// home and an empty environment, so nothing of the developer's own is touched.
//
// The rig imports nothing from the product: it knows only what a user can see.
package rig
