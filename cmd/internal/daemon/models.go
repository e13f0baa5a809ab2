package daemon

import (
	"context"
	"encoding/json"
	"sync"

	"skillclaw/cmd/internal/worker"
	"skillclaw/evolve/evidence"
	"skillclaw/evolve/prm"
	"skillclaw/evolve/prompt"
	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/proxy/session"
)

// models are those that the daemon asks on its own account. They share one budget.
type models struct {
	home   string
	budget *llm.Budget

	mu   sync.Mutex
	open map[string]openModel // by section
}

// openModel is kept while its settings stand, since it bounds the calls at once and learns what its server takes.
type openModel struct {
	prompt.Model
	settings modelSettings
}

type modelSettings struct {
	llm         config.LLM
	router      config.OpenRouter
	limits      config.Evolve
	temperature float64
}

func (m *models) get(section string, s modelSettings) (prompt.Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	opts := worker.Options(s.limits, m.budget)
	if had, ok := m.open[section]; ok && had.settings == s {
		return had.Model, nil
	}
	opts.Temperature = s.temperature
	model, err := worker.Model(m.home, section, s.llm, s.router, opts)
	if err == nil {
		m.open[section] = openModel{model, s}
	}
	return model, err
}

func (m *models) evolving(cfg *config.Config) (prompt.Model, error) {
	return m.get("evolve.llm", modelSettings{cfg.Evolve.LLM, cfg.OpenRouter, cfg.Evolve, worker.Temperature})
}

// summarize makes what the group gets of a session when it gets only lessons.
func (m *models) summarize(ctx context.Context, file *session.File) (json.RawMessage, error) {
	cfg, err := config.Load(m.home)
	if err != nil {
		return nil, err
	}
	model, err := m.evolving(&cfg)
	if err != nil {
		return nil, err
	}
	summary, err := evidence.Summarize(ctx, model, file, nil)
	if summary == nil {
		return nil, err
	}
	return json.Marshal(summary)
}

// score rates the turns that have no score, if that is turned on.
func (d *Daemon) score(ctx context.Context, _ none) error {
	cfg, err := config.Load(d.opts.Home)
	if err != nil || !cfg.PRM.Enabled {
		return err
	}
	model, err := d.models.get("prm", modelSettings{cfg.PRMLLM(), cfg.OpenRouter, cfg.Evolve, cfg.PRM.Temperature})
	if err != nil {
		return err
	}
	return d.evolver.scoring.take(ctx, func() error {
		return d.recorder.Score(ctx, func(ctx context.Context, asked string, t *session.Turn, next string) (float64, error) {
			return prm.Score(ctx, model, asked, t, next)
		})
	})
}
