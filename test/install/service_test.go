//go:build install && linux

package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	b.ann("skillclaw stop; skillclaw mount --daemon", "as a service", "Proxy:")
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

	b.refused("PROXY_KEY=new skillclaw service install", "another value for PROXY_KEY", "--save-secrets")
	b.ann("PROXY_KEY=new skillclaw service install --save-secrets; skillclaw service install")
	b.ann("curl -sS -H 'Authorization: Bearer new' -X POST 127.0.0.1:30000/internal/reload-skills", `"ok":true`)
	b.refused("AGENT_EVOLVE_LLM_API_KEY=made-up skillclaw service install --evolve-server", "would not see AGENT_EVOLVE_LLM_API_KEY")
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

func TestAManagerThatCannotBeAskedIsNotAStoppedService(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw service install")
	b.ann("unset XDG_RUNTIME_DIR; skillclaw service status", "unknown", "bus")
	b.refused("unset XDG_RUNTIME_DIR; skillclaw service stop", "systemctl --user")
	b.ann("skillclaw service stop; skillclaw service stop; skillclaw service status", "is stopped")
}

func TestTheServiceTriesABusyPortAgain(t *testing.T) {
	b := withSkillClaw(t)
	const other = "HOME=/home/ann/other skillclaw "
	b.ann("mkdir other; " + other + "start --daemon; skillclaw config claw_type claude")
	b.ann("skillclaw service install; skillclaw status", "address already in use")
	b.ann("skillclaw unmount .codex/skills; " + other + "stop")
	b.eventually("grep 127.0.0.1 .claude/settings.json; curl -fsS 127.0.0.1:30000/healthz")
	b.wantServed(".claude/skills")
	if problems := b.status().Problems; len(problems) > 0 {
		t.Fatal(problems)
	}
}

func TestInstallingTheServerAgainKeepsItsFlags(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw setup --yes --no-check --api-base http://127.0.0.1:1/v1 --model m --local-root ~/store")
	const install = "skillclaw service install --evolve-server"
	const unit = "cat .config/systemd/user/skillclaw-evolve.service"
	b.ann(`mkdir work; cd work; touch 'a "$b" 1%\.env'; ` + install + ` -- --use-skillclaw-config --port 8787 --env-file 'a "$b" 1%\.env'`)
	first := b.ann(unit)
	b.ann(install, "--port 8787")
	b.refused(install+" -- --use-skillclaw-config --prot 1", "unknown flag: --prot")
	b.refused(install+" -- --use-skillclaw-config --engine none", "--engine")
	b.refused(install+" -- --use-skillclaw-config --env-file absent", "absent")
	if now := b.ann(unit); now != first {
		t.Fatalf("the unit was\n%s\nand is\n%s", first, now)
	}
	b.eventually("curl -fsS 127.0.0.1:8787/health")
}

func TestAPythonDaemonThatStillRunsIsNamed(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("mkdir .skillclaw; cp /bin/sh python3; echo 'echo $$ >.skillclaw/skillclaw.pid; while sleep 1; do :; done' >skillclaw; ./python3 skillclaw start >/dev/null 2>&1 &")
	b.eventually("test -s .skillclaw/skillclaw.pid")
	kill := "kill " + strings.TrimSpace(b.ann("cat .skillclaw/skillclaw.pid"))
	b.refused("skillclaw doctor", kill)
	for _, command := range []string{"start --daemon", "stop", "service install"} {
		b.ann("skillclaw "+command, "Python SkillClaw is still running", kill)
	}
	// The number now belongs to another process.
	b.ann(fmt.Sprintf("%s; echo %d >.skillclaw/skillclaw.pid; skillclaw doctor", kill, b.status().PID))
}

func TestCommandsSeeTheServicesVariables(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw config proxy.api_key env:PROXY_KEY; printf 'PROXY_KEY=saved\\nAWS_REGION=there\\n' >.skillclaw/service.env")
	const accepts = "curl -fsS -X POST 127.0.0.1:30000/internal/reload-skills -H 'Authorization: Bearer %s'"
	b.ann("skillclaw start --daemon; " + fmt.Sprintf(accepts, "saved"))
	b.ann("skillclaw stop; PROXY_KEY=shell skillclaw start --daemon; " + fmt.Sprintf(accepts, "shell"))
	// A copy in the definition would hide later edits of the file.
	b.ann("skillclaw service install; if grep AWS_REGION .config/systemd/user/skillclaw.service; then exit 1; fi")
	b.ann("echo \"NAME='open\" >>.skillclaw/service.env; skillclaw stop", "line 3")
}
