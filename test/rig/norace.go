//go:build linux && !race

package rig

const raceEnabled = false
