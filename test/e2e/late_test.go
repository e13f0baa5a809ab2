//go:build linux && portablemount

package e2e

import (
	"os"
	"testing"

	"skillclaw/test/rig"
)

// In plain mode macOS can't see a writer, so the update does not wait for it.
func TestWritesToAReplacedFileAreMerged(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.Plain)
	text := seed(m, "deploy")
	file, err := os.OpenFile(m.Claude.Join("deploy/SKILL.md"), os.O_WRONLY|os.O_APPEND, 0)
	rig.Check(t, err)
	defer file.Close()
	text = rig.WithStep(text, 3, "Updated.")
	m.Codex.Write("deploy/SKILL.md", text)
	m.Claude.Await("deploy/SKILL.md", text)
	for _, line := range []string{"A late line.\n", "A later one.\n", "The last.\n"} {
		_, err := file.WriteString(line)
		rig.Check(t, err)
		text += line
		m.Codex.Await("deploy/SKILL.md", text)
		m.Claude.Await("deploy/SKILL.md", text)
	}
	m.Sync()
	m.Claude.WantTree(rig.Tree{"deploy/SKILL.md": {Data: text}})
	wantCalm(t, m)
}
