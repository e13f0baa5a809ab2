package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"skillclaw/cmd/internal/worker"
	"skillclaw/evolve/agent"
	"skillclaw/evolve/workflow"
	"skillclaw/fs/skill"
	"skillclaw/platform/config"
)

// agentOptions are the Python server's for its agent engine.
type agentOptions struct {
	fresh, noFresh              bool
	workspace, home, methodFile string

	method string
}

func (o *agentOptions) define(f *pflag.FlagSet) {
	f.BoolVar(&o.fresh, "fresh", true, "start each run of the agent with no memory")
	f.BoolVar(&o.noFresh, "no-fresh", false, "keep the agent's notes, and OpenClaw's conversation, from run to run")
	f.StringVar(&o.workspace, "workspace-root", "", "the `DIR` below which OpenClaw works, and notes are kept")
	f.StringVar(&o.home, "openclaw-home", "", "the `DIR` below which OpenClaw has its home")
	f.StringVar(&o.methodFile, "agents-md", "", "give the agent engine `FILE` in place of its prompt")
}

// preferAgentVariables lets the agent engine have a model of its own, as it has in the Python server.
func (o *options) preferAgentVariables() (err error) {
	if !strings.EqualFold(cmp.Or(o.flags.Lookup("engine").Value.String(), variable("EVOLVE_ENGINE")), agent.Name) {
		return nil
	}
	for usual, own := range map[string]string{
		"OPENAI_API_KEY": "AGENT_EVOLVE_LLM_API_KEY AGENT_EVOLVE_API_KEY", "OPENAI_BASE_URL": "AGENT_EVOLVE_LLM_BASE_URL AGENT_EVOLVE_BASE_URL",
		"EVOLVE_MODEL": "AGENT_EVOLVE_MODEL", "EVOLVE_LLM_API_TYPE": "AGENT_EVOLVE_LLM_API_TYPE",
	} {
		if value := variable(own); value != "" {
			err = errors.Join(err, os.Setenv(usual, value))
		}
	}
	return err
}

func (o *agentOptions) resolve(e *config.Evolve, flags *pflag.FlagSet, log *slog.Logger) (err error) {
	for _, name := range []string{"openclaw-bin", "openclaw-home", "workspace-root", "no-fresh", "agent-timeout", "agents-md"} {
		if flags.Changed(name) && (e.Engine == workflow.Name || name == "agents-md" && e.Engine != agent.Name) {
			log.Warn("an option has no effect with this engine", "option", name, "engine", e.Engine)
		}
	}
	if e.Engine == workflow.Name {
		return nil
	}
	for _, dir := range []*string{&o.workspace, &o.home} {
		if *dir != "" && err == nil {
			*dir, err = filepath.Abs(*dir)
		}
	}
	if o.home != "" {
		e.OpenClawBin = cmp.Or(e.OpenClawBin, "openclaw")
	}
	if o.methodFile == "" || e.Engine != agent.Name || err != nil {
		return err
	}
	text, err := os.ReadFile(o.methodFile)
	if err == nil {
		text, err = skill.Normalize(text)
	}
	if o.method = string(text); err != nil {
		return fmt.Errorf("--agents-md: %w", err)
	}
	return nil
}

// rooms keeps what is to last in the server's state, unless it has been told where.
func (o *agentOptions) rooms(state, group string) worker.Rooms {
	if o.fresh && !o.noFresh {
		return worker.Rooms{Workspace: o.workspace, Home: o.home}
	}
	return worker.Rooms{Workspace: cmp.Or(o.workspace, state), Home: cmp.Or(o.home, state), Session: "evolve-" + group}
}
