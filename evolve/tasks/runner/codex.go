package runner

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"skillclaw/platform/agents/settings"
	"skillclaw/platform/process"
)

var codex = agent{
	install: "npm install -g @openai/codex", skills: ".codex/skills",
	prepare: prepareCodex, read: readCodex,
}

func prepareCodex(ctx context.Context, s *stage) []string {
	theirs := s.load(settings.TOML, realHome("codex"), "config.toml")
	env := userEnv(s.load(settings.Env, realHome("codex"), ".env"))
	ours := pick(theirs, "model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity", "model_context_window",
		"model_auto_compact_token_limit", "service_tier", "chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id")
	if s.Model != "" {
		ours["model"] = s.Model
	}
	name := cmp.Or(s.Provider, text(theirs["model_provider"]), "openai")
	provider := below(theirs, "model_providers", name)
	if base := cmp.Or(text(theirs["openai_base_url"]), env["OPENAI_BASE_URL"]); name == "openai" && base != "" {
		// The built-in provider takes no headers.
		name, provider = "task", settings.Table{"name": "OpenAI", "base_url": base, "wire_api": "responses", "requires_openai_auth": true}
	}
	if provider["base_url"] != nil {
		below(provider, "http_headers")[sideHeader] = sideValue
	}
	if ours["model_provider"] = name; len(provider) > 0 {
		below(ours, "model_providers")[name] = provider
	}
	s.passNamed(env, provider)
	for _, variable := range below(pick(provider, "env_http_headers"), "env_http_headers") {
		s.passKey(env, text(variable))
	}
	s.pass(env, "CODEX_CA_CERTIFICATE", "CODEX_OSS_*")
	if name == "amazon-bedrock" {
		s.passProvider(env, name)
	}
	if name == "openai" || provider["requires_openai_auth"] == true {
		codexLogin(s, env, theirs)
	}

	merge(ours, settings.Table{
		"approval_policy": "never", "cli_auth_credentials_store": "file", "check_for_update_on_startup": false,
		"project_root_markers": []any{}, "project_doc_max_bytes": 0, "analytics": settings.Table{"enabled": false},
		"skills":                  settings.Table{"bundled": settings.Table{"enabled": false}},
		"sandbox_workspace_write": settings.Table{"exclude_slash_tmp": true},
	})
	for _, feature := range []string{"apps", "plugins", "hooks", "memories", "daemon_auto_start", "unbounded_connection_retries"} {
		below(ours, "features")[feature] = false
	}
	s.env["CODEX_HOME"] = s.home(".codex")
	s.save(".codex/config.toml", ours)
	return []string{"exec", "--json", "--skip-git-repo-check", "--sandbox", codexSandbox(ctx, s), "-"}
}

func codexLogin(s *stage, env map[string]string, theirs settings.Table) {
	s.pass(env, "CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_ORGANIZATION", "OPENAI_PROJECT")
	store := text(theirs["cli_auth_credentials_store"])
	switch login := s.load(settings.JSON, realHome("codex"), "auth.json"); {
	case len(login) > 0:
		s.save(".codex/auth.json", s.withhold(login))
	case env["CODEX_API_KEY"] == "" && (store == "keyring" || store == "auto"):
		s.fail(errors.New(`its login is in the keyring, where a task run can't find it; set CODEX_API_KEY, or set cli_auth_credentials_store = "file" and log in again`))
	}
}

// codexSandbox tries the sandbox, since with a broken one, as in many containers, every command would fail.
func codexSandbox(ctx context.Context, s *stage) string {
	const misused = 2 // another version of the subcommand, which says nothing of the sandbox
	trial := []string{"sandbox", "--", "sh", "-c", "exit 0"}
	if runtime.GOOS == "windows" {
		trial = []string{"sandbox", "--", "cmd", "/c", "exit 0"}
	}
	if exit, ok := errors.AsType[*process.ExitError](s.try(ctx, s.program, trial...)); ok && exit.Code != misused {
		return "danger-full-access"
	}
	return "workspace-write"
}

func readCodex(s *stage) record {
	rec := s.transcripts(".codex/sessions")
	for event := range events(s.output()) {
		switch event.Get("type").Str {
		case "turn.failed":
			rec.failure = cmp.Or(event.Get("error.message").Str, event.Raw)
		case "error":
			rec.retrying = event.Get("message").Str
		case "item.started", "item.completed":
			rec.retrying = ""
		}
	}
	return rec
}
