//go:build install && linux

package install

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"skillclaw/test/rig"
)

// oddPath has what a unit must quote.
const oddPath = "/opt/skill claw 100% $HOME"

// withSkillClaw boots a box on which ann has two agents and a skill.
func withSkillClaw(t *testing.T) *box {
	b := boot(t)
	b.copyIn(filepath.Dir(rig.Binary()), oddPath)
	b.root("ln -s '" + oddPath + "'/* /usr/local/bin")
	rig.Check(t, os.WriteFile(b.path("/tmp/SKILL.md"), []byte(rig.Skill("deploy")), 0o644))
	b.ann("mkdir -p .claude/skills/deploy .codex/skills; cp /tmp/SKILL.md .claude/skills/deploy")
	return b
}

// mounted is a script that succeeds if an agent of ann's sees a live mount. After a crash, only statfs tells.
const mounted = `for d in .claude .codex; do stat -f -c %T $d/skills | grep fuse; cmp $d/skills/deploy/SKILL.md /tmp/SKILL.md; done; skillclaw status --json | grep '"service": "serving"'`

const unmounted = `if grep fuse /proc/mounts; then exit 1; fi; cmp .codex/skills/deploy/SKILL.md /tmp/SKILL.md`

func TestTheUserServiceOutlivesCrashesAndBoots(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw service status", "is not installed")
	b.ann("skillclaw mount --daemon; mkdir extra; skillclaw mount extra; skillclaw config claw_type claude")
	byHand := b.status().PID
	for range 2 { // over a daemon, and over itself
		b.ann("'"+oddPath+"/skillclaw' service install", "is running, and starts at each login", "as a service", "/home/ann/extra")
	}
	b.ann("systemd-analyze --user verify .config/systemd/user/skillclaw.service; skillclaw service status", "is running")
	b.ann(mounted + "; grep 127.0.0.1 .claude/settings.json")
	first := b.status().PID
	if first == byHand {
		t.Fatal("the daemon that was started by hand still runs")
	}

	b.ann(fmt.Sprint("kill -9 ", first))
	b.eventually(mounted + fmt.Sprint("; systemctl --user show -p MainPID skillclaw | grep -vx MainPID=", first))
	b.ann("grep 127.0.0.1 .claude/settings.json")

	// A stop is not a crash, and the next start is the service's again.
	b.ann("skillclaw stop; sleep 3; skillclaw service status", "is stopped")
	b.ann("skillclaw start --daemon", "as a service")
	b.ann("skillclaw service stop; " + unmounted + "; if grep -s 127.0.0.1 .claude/settings.json; then exit 1; fi")
	b.ann("systemctl --user show -p Result skillclaw", "Result=success")
	b.ann("skillclaw service start; " + mounted)

	b.powerOff()
	b.powerOn()
	b.eventually("grep fuse /proc/mounts; " + mounted)
	b.ann("skillclaw service uninstall; "+unmounted+"; find .config/systemd -name 'skillclaw*' | wc -l; skillclaw service uninstall", "is removed.\n0\n", "is not installed")
}

func TestASecretThatTheServiceWouldLackIsCaught(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw config proxy.api_key env:PROXY_KEY")
	b.refused("skillclaw service install", "would not see PROXY_KEY", "service.env")
	b.refused("PROXY_KEY='made$UP key' skillclaw service install", "--save-secrets")
	b.ann("skillclaw service status", "is not installed")
	b.ann("PROXY_KEY='made$UP key' skillclaw service install --save-secrets; stat -c %a .skillclaw/service.env", "600")
	b.ann("if grep -r 'UP key' .config; then exit 1; fi; curl -sS -o /dev/null -w '%{http_code}' -H 'Authorization: Bearer another' 127.0.0.1:30000/v1/models", "401")
	b.ann("curl -sS -H 'Authorization: Bearer made$UP key' -X POST 127.0.0.1:30000/internal/reload-skills", `"ok":true`)
}

func TestAServiceSaysWhyItFails(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw config proxy.port 80")
	b.ann("skillclaw service install; skillclaw status; "+mounted, "only the folders are served", "permission denied")
	b.ann("skillclaw service stop; echo 'mount: [' > .skillclaw/config.yaml")
	b.refused("skillclaw service start", "config.yaml")
	b.ann("rm .skillclaw/config.yaml")
	b.eventually("grep fuse /proc/mounts; " + mounted)
}

func TestSetupOffersTheService(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw setup --yes --agent claude", "Next: skillclaw service install")
	b.ann("skillclaw setup --yes --service; "+mounted, "SkillClaw runs as a service", "for claude")
}

func TestSystemServicesRunAsTheirUser(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw setup --yes --no-check --api-base http://127.0.0.1:1/v1 --model m --local-root ~/store")
	b.refused("skillclaw service install --system", "sudo")
	const sudo = "SUDO_USER=ann skillclaw service "
	b.root(sudo+"install --system", "skillclaw-ann is running, and starts at boot")
	b.root(sudo+"install --system --evolve-server -- --use-skillclaw-config --port 8787", "skillclaw-evolve-ann is running")
	b.powerOff()
	b.powerOn()
	b.eventually("grep fuse /proc/mounts; " + mounted + "; curl -fsS 127.0.0.1:8787/health; grep 'cycle done' .skillclaw/evolve-server.log")
	b.ann("pkill -9 -x skillclaw-evolv; sleep 0.5") // which only its own user could
	b.eventually("curl -fsS 127.0.0.1:8787/health")
	b.root(sudo+"status --evolve-server", "skillclaw-evolve-ann is running") // ann would need D-Bus, which the box lacks
	b.root(`test -z "$(find /home/ann ! -user ann 2>/dev/null | grep -v /skills)"`)
	b.root(sudo + "uninstall; " + sudo + "uninstall --evolve-server; if ls /etc/systemd/system/skillclaw* || pgrep skillclaw; then exit 1; fi")
	b.ann(unmounted)
}
