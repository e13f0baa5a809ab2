//go:build agents && linux

package agents

import (
	"testing"

	"skillclaw/test/fake/model"
)

// The Python SkillClaw's own first steps, on its default port.
func TestHermesWorksAfterSetupAndStart(t *testing.T) {
	s := newScene(t, "hermes", byProxy)
	s.m.MustRun("setup", "--yes", "--agent", "hermes", "--api-base", s.upstream.URL+"/v1", "--api-key", "made-up-too", "--model", model.Name)
	s.m.MustRun("start", "--daemon")
	s.share()

	s.upstream.Script(s.work)
	s.command = []string{"hermes", "chat", "-Q", "-m", "skillclaw-model", "-q"}
	s.ask(t, s.m, task, finished)
	wantTask(t, s.stored(1)[0])
}
