//go:build wine && linux

package windows

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

const (
	serviceName = "skillclaw-win"
	password    = "made-up pass phrase"
)

func (p *pc) installService() {
	p.t.Helper()
	rig.Check(p.t, p.execWith(strings.NewReader(password+"\r\n"), "wine", program("skillclaw"), "service", "install").Err)
}

// awaitService waits for the service's state, and for a daemon that runs or not to match. It returns the daemon's pid.
func (p *pc) awaitService(want string) (pid int) {
	p.t.Helper()
	rig.Eventually(p.t, func() error {
		var got struct{ Name, State string }
		rig.Check(p.t, json.Unmarshal([]byte(p.MustRun("service", "status", "--json")), &got))
		status := p.Status()
		if pid = status.PID; got.Name != serviceName || got.State != want || status.Running != (want == "running") {
			return fmt.Errorf("the service is %+v, want %s; a daemon runs: %v", got, want, status.Running)
		}
		return nil
	})
	return pid
}

// wantLiveSync requires that skills travel both ways with no command run.
func (p pair) wantLiveSync(name string) {
	p.t.Helper()
	p.share(name + "-from-linux")
	p.ann.Claude.Await(name+"-from-windows/SKILL.md", p.win.Claude.Add(name+"-from-windows"))
}

// Wine neither notices a service's crash nor stores what to do then, so the restart is not tested.
func TestTheServiceRunsAsItsUserFromInstallToUninstall(t *testing.T) {
	p := newPair(t, false)
	win := p.win
	byHand := win.Status().PID
	if result := win.Run("service", "install"); result.Err == nil || !strings.Contains(result.Stderr, "password") {
		t.Fatalf("an install without a password: %s", result)
	}
	if win.Exec(program("user"), "service", serviceName).Err == nil || win.Status().PID != byHand {
		t.Fatal("the refused install has left a service, or stopped the daemon")
	}

	win.installService()
	first := win.awaitService("running")
	if first == byHand {
		t.Fatal("the service has not taken the daemon's place")
	}
	var stored struct {
		Account, Command string
		AtBoot           bool
	}
	described := win.Exec(program("user"), "service", serviceName)
	rig.Check(t, described.Err)
	rig.Check(t, json.Unmarshal([]byte(described.Stdout), &stored))
	if !strings.HasSuffix(stored.Account, `\win`) || !stored.AtBoot || strings.Contains(stored.Command, password) {
		t.Fatalf("the service is %+v", stored)
	}
	p.wantLiveSync("first")

	win.installService()
	if win.awaitService("running") == first {
		t.Fatal("installing again has not restarted the service")
	}
	p.wantLiveSync("again")

	win.MustRun("service", "stop")
	if win.Status().Running {
		t.Fatal("the daemon outlasts `service stop`")
	}
	win.awaitService("stopped")
	text := win.Claude.Add("meanwhile")
	win.MustRun("service", "start")
	p.ann.Claude.Await("meanwhile/SKILL.md", text)

	win.MustRun("stop")
	win.awaitService("stopped")
	win.MustRun("service", "start")
	win.awaitService("running")

	win.MustRun("service", "uninstall")
	win.awaitService("not installed")
	if win.Exec(program("user"), "service", serviceName).Err == nil || win.Claude.Read("meanwhile/SKILL.md") != text {
		t.Fatal("uninstalling must remove the service and leave the skills")
	}
	if log := win.State.Read("skillclaw.log") + win.State.Read("crash.log"); strings.Contains(log, "level=ERROR") || strings.Contains(log, "goroutine ") {
		t.Fatal(log)
	}
}

func TestInstallingTheServerAgainKeepsItsFlags(t *testing.T) {
	win := newPair(t, false).win
	win.MustRun("config", "llm.api_base", "http://127.0.0.1:1/v1")
	win.MustRun("config", "llm.model_id", "m")
	install := func(flags ...string) rig.Result {
		args := append([]string{program("skillclaw"), "service", "install", "--evolve-server"}, flags...)
		result := win.execWith(strings.NewReader(password+"\r\n"), "wine", args...)
		rig.Check(t, result.Err)
		return result
	}
	install("--", "--use-skillclaw-config", "--history-log", "my history.log")
	if result := install(); !strings.Contains(result.Stdout, "--history-log my history.log") {
		t.Fatal(result)
	}
	win.MustRun("service", "uninstall", "--evolve-server")
}
