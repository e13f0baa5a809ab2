package daemon

import (
	"context"
	"errors"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/spaces"
	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/proxy/capture"
	"skillclaw/proxy/session"
)

// The calls about sessions.
const (
	Sessions       control.Method[none, []capture.Summary]          = "sessions"
	ShowSession    control.Method[string, session.File]             = "show-session"
	FlushSessions  control.Method[none, none]                       = "flush-sessions"
	ForgetSession  control.Method[string, int]                      = "forget-session"
	ImportSessions control.Method[capture.Import, capture.Imported] = "import-sessions"
)

func (d *Daemon) handleSessions() {
	s, r := d.server, d.recorder
	Sessions.Handle(s, func(ctx context.Context, _ none) ([]capture.Summary, error) { return r.List(ctx) })
	BrowseSessions.Handle(s, r.Browse)
	Activity.Handle(s, func(ctx context.Context, _ none) (capture.Activity, error) { return r.Activity(ctx) })
	ShowSession.Handle(s, r.Show)
	act(s, FlushSessions, func(ctx context.Context, _ none) error { return r.Flush(ctx) })
	ForgetSession.Handle(s, r.Forget)
	ImportSessions.Handle(s, r.Import)
}

func (d *Daemon) openRecorder(s *setup) {
	opts := capture.Options{Home: d.opts.Home, Library: d.engine.Load, Resolve: d.resolve, Brief: !d.opts.Resident, Log: d.log}
	d.recorder = capture.Open(opts, d.captureSettings(s, s.config))
	d.handleSessions()
}

// captureSettings takes the stores from s, and all else from cfg.
func (d *Daemon) captureSettings(s *setup, cfg *config.Config) capture.Settings {
	place := func(space spaces.Space) capture.Place {
		return capture.Place{ID: space.ID, Label: space.Label, Store: space.Store, Prefix: space.Prefix}
	}
	settings := capture.Settings{
		User: cfg.Sharing.UserAlias, Personal: place(s.personal), Share: cfg.Sharing.Sessions == "full", Joined: d.memory.Joined,
		Transcripts: cfg.Capture.Transcripts, Exclude: cfg.Capture.Exclude, MaxBytes: int64(cfg.Capture.MaxQueueMB) << 20,
		Every: cfg.Sharing.SessionUploadInterval, Server: cfg.Evolve.ServerURL, ServerToken: cfg.Evolve.ServerToken.Reveal(),
		Secrets: cfg.Secrets(), Summarize: d.models.summarize,
	}
	if _, err := llm.Open(cfg.Evolve.LLM, cfg.OpenRouter, nil); cfg.Sharing.Sessions == "lessons" && !errors.Is(err, llm.ErrNoProvider) {
		settings.Share, settings.Lessons = true, true
	}
	if s.hasSessions {
		settings.Group = place(s.group)
	}
	return settings
}
