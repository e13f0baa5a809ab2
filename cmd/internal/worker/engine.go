package worker

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"skillclaw/evolve/agent"
	"skillclaw/evolve/prompt"
	"skillclaw/evolve/tasks"
	"skillclaw/evolve/tasks/runner"
	"skillclaw/platform/config"
)

// Defaults of an agent's runs on graded tasks.
const (
	TaskTurns = 15
	TaskJobs  = 2
)

// Rooms say where the agent engine works, and whether it remembers. Only the server's options set them.
type Rooms struct {
	Workspace, Home string
	Session         string // if runs are not fresh; both directories must then be named
}

// Agent returns the one that the agent and wiki engines use.
func Agent(e config.Evolve, model prompt.Model, rooms Rooms) (agent.Agent, error) {
	a := agent.Agent{Prompts: model.Prompts, Timeout: time.Duration(e.AgentTimeoutSeconds) * time.Second}
	workspace, home := agent.WorkspaceIn(rooms.Workspace, rooms.Session != ""), agent.HomeIn(rooms.Home, rooms.Session != "")
	if e.OpenClawBin == "" {
		a.Driver = agent.Loop{Model: model.Client, Notes: workspace}
		return a, nil
	}
	program, err := exec.LookPath(e.OpenClawBin)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return a, fmt.Errorf("%w; install OpenClaw, or name none and the built-in agent does the work", err)
	}
	a.Driver = agent.OpenClaw{Program: program, Model: model.Client, Home: home, Workspace: workspace, Session: rooms.Session}
	return a, nil
}

// Hidden returns the directories of a home that have suites or a wiki.
func Hidden(home string, cfg *config.Config) (dirs []string) {
	for _, dir := range []string{filepath.Join(home, "personal"), cfg.Sharing.LocalRoot, cfg.Personal.LocalRoot} {
		if dir != "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func bench(home string, cfg *config.Config) tasks.Bench {
	return tasks.Bench{Runner: runner.Runner{Agent: cfg.Evolve.SuiteAgent, Model: cfg.Evolve.SuiteModel, MaxTurns: TaskTurns}, Jobs: TaskJobs, Hidden: Hidden(home, cfg)}
}
