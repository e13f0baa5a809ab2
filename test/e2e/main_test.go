//go:build linux

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"skillclaw/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.LoopbackOnly) }

// quiet is several times the pause after which the daemon takes a save. Tests
// that can't call Sync, because they hold a file open, wait this long instead.
const quiet = 700 * time.Millisecond

// solo starts a machine in no group, with Claude Code and Codex.
func solo(t *testing.T, mode rig.Mode) *rig.Machine {
	t.Helper()
	m := rig.NewMachine(t, "ann", "claude", "codex")
	m.Mount(mode)
	return m
}

// member starts a machine in the store's group "team".
func member(t *testing.T, mode rig.Mode, store rig.Dir, name string, agents ...string) *rig.Machine {
	t.Helper()
	m := rig.NewMachine(t, name, agents...)
	m.Join(store, "team")
	m.Mount(mode)
	return m
}

// team starts two members of one group, each with Claude Code and Codex.
func team(t *testing.T, mode rig.Mode) (ann, bob *rig.Machine, store rig.Dir) {
	t.Helper()
	store = rig.TempDir(t)
	return member(t, mode, store, "ann", "claude", "codex"), member(t, mode, store, "bob", "claude", "codex"), store
}

// eachInBothModes runs a test of every named case in both modes.
func eachInBothModes[C any](t *testing.T, cases map[string]C, test func(*testing.T, rig.Mode, C)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			rig.BothModes(t, func(t *testing.T, mode rig.Mode) { test(t, mode, c) })
		})
	}
}

// relay carries whatever one machine has to share to another.
func relay(from, to *rig.Machine) {
	from.Sync()
	to.Sync()
}

// share writes a new skill on one machine, and returns its text once the other has it.
func share(from, to *rig.Machine, name string) string {
	text := from.Claude.Add(name)
	relay(from, to)
	to.Claude.Want(name+"/SKILL.md", text)
	return text
}

// seed writes a new skill for Claude Code, and returns its text once Codex has it.
func seed(m *rig.Machine, name string) string {
	text := m.Claude.Add(name)
	m.Sync()
	m.Codex.Want(name+"/SKILL.md", text)
	return text
}

// noise returns bytes that are not text and don't compress.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// step returns the words of one numbered line, which no other skill has.
func step(text string, n int) string {
	_, rest, _ := strings.Cut(text, fmt.Sprintf("\n%d. ", n))
	words, _, _ := strings.Cut(rest, "\n")
	return words
}
