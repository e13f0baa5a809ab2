package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skillclaw/platform/durable"
	"skillclaw/platform/llm"
	"skillclaw/platform/process"
	"skillclaw/platform/secret"
)

// These are the Python SkillClaw's names.
const (
	methodFile = "EVOLVE_AGENTS.md"
	provider   = "evolve-llm"
)

// OpenClaw is the driver that runs that program, with file tools and no shell. It reaches the model by a relay, and so has no key.
type OpenClaw struct {
	Program   string
	Model     *llm.Client
	Home      Room
	Workspace Room
	Session   string // the conversation to go on with, if runs are not fresh
}

// Drive implements Driver.
func (o OpenClaw) Drive(ctx context.Context, job Job, talk func(Say) error) error {
	return o.Workspace.use(ctx, func(dir string) error {
		return o.Home.use(ctx, func(home string) error {
			relay, err := o.Model.Relay()
			if err != nil {
				return err
			}
			if err = furnish(job, home, dir, relay); err == nil {
				session, lead := cmp.Or(o.Session, "evolve-"+strings.ToLower(rand.Text()[:12])), "Read "+methodFile+" and do as it says. "
				err = talk(func(ctx context.Context, message string) (string, error) {
					account, err := o.say(ctx, home, dir, session, lead+message)
					if lead = ""; err != nil {
						return "", err
					}
					return account, job.ReadBack(dir, job.Area)
				})
			}
			return cmp.Or(relay.Close(), err)
		})
	})
}

type object = map[string]any

func configFile(home string) string { return filepath.Join(home, ".openclaw", "openclaw.json") }

func furnish(job Job, home, dir string, relay *llm.Relay) error {
	job.Add(methodFile, job.Method)
	if err := errors.Join(job.WriteTo(dir), os.MkdirAll(filepath.Dir(configFile(home)), 0o700), os.MkdirAll(filepath.Join(home, "tmp"), 0o700)); err != nil {
		return err
	}
	api := map[string]string{"chat": "openai-completions", "responses": "openai-responses", "messages": "anthropic-messages"}[relay.Protocol]
	return durable.Save(configFile(home), object{
		"gateway": object{"mode": "local", "bind": "loopback"},
		"logging": object{"file": filepath.Join(home, "tmp", "openclaw.log")},
		"models": object{"providers": object{provider: object{
			"api": api, "baseUrl": relay.URL, "apiKey": relay.Key,
			"models": []object{{"id": relay.Model, "name": relay.Model, "contextWindow": 128_000, "maxTokens": 8192}},
		}}},
		// No skill is offered to it, or it would take those that it is to edit for its own.
		"agents": object{"defaults": object{"model": object{"primary": provider + "/" + relay.Model}, "workspace": dir, "skipBootstrap": true, "skills": []string{}}},
		"tools":  object{"allow": []string{"read", "write", "edit", "ls"}, "fs": object{"workspaceOnly": true}},
	})
}

func (o OpenClaw) say(ctx context.Context, home, dir, session, message string) (string, error) {
	deadline, _ := ctx.Deadline()
	cmd := exec.Command(o.Program, "agent", "--session-id", session, "--agent", "main", "--message", message, "--json", "--local",
		"--timeout", fmt.Sprint(int(time.Until(deadline).Seconds())+1))
	stdout, stderr := &process.Output{Limit: 4 << 20}, &process.Output{Limit: 1000}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, stderr
	cmd.Env = []string{"OPENCLAW_CONFIG_PATH=" + configFile(home), "PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "NO_COLOR=1", "DO_NOT_TRACK=1", "HF_HUB_OFFLINE=1"}
	for name, sub := range map[string]string{"HOME": "", "USERPROFILE": "", "OPENCLAW_HOME": "", "TMPDIR": "tmp", "TEMP": "tmp"} {
		cmd.Env = append(cmd.Env, name+"="+filepath.Join(home, sub))
	}
	err := process.RunWithin(ctx, cmd, append(lockDirs(), home, dir)...)
	answer := gjson.Parse(stdout.String())
	if err == nil && (!answer.Get("payloads").IsArray() || answer.Get("meta.error").IsObject() || answer.Get("meta.aborted").Bool()) {
		err = errors.New("it gave no answer")
	}
	if err != nil {
		return "", fmt.Errorf("OpenClaw: %w: %s", err, secret.Redact(cmp.Or(answer.Get("error.message").Str, strings.TrimSpace(stderr.String()))))
	}
	return answer.Get("payloads.@reverse.0.text").Str, nil
}

// lockDirs has the one place outside its home in which OpenClaw must write.
func lockDirs() []string {
	dir := fmt.Sprint("/tmp/openclaw-state-locks-", os.Getuid())
	if runtime.GOOS != "linux" { // where nothing confines it
		return nil
	}
	_ = os.Mkdir(dir, 0o700) // it may be there
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	return []string{dir}
}
