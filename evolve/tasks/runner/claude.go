package runner

import (
	"cmp"
	"context"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"skillclaw/platform/agents"
	"skillclaw/platform/agents/settings"
)

var claude = agent{
	install: "npm install -g @anthropic-ai/claude-code", skills: ".claude/skills",
	providerFrom: "the env of its settings.json", countsTurns: true,
	prepare: prepareClaude, read: readClaude,
}

var claudeVariables = []string{
	"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_SUBAGENT_MODEL",
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_*",
	"CLAUDE_CODE_MAX_*_TOKENS", "CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
	"CLAUDE_CODE_GIT_BASH_PATH", "MAX_THINKING_TOKENS", "API_TIMEOUT_MS", "DISABLE_PROMPT_CACHING",
}

// claudeClouds has the provider whose credentials each switch needs.
var claudeClouds = map[string]string{
	"BEDROCK": "bedrock", "MANTLE": "bedrock", "ANTHROPIC_AWS": "bedrock", "VERTEX": "vertex", "ANTHROPIC_GOOGLE_CLOUD": "vertex",
}

func prepareClaude(ctx context.Context, s *stage) []string {
	theirs := s.load(settings.JSON, realHome("claude"), "settings.json")
	env := userEnv(below(theirs, "env"))
	s.pass(env, slices.Concat(everyday, claudeVariables)...)
	for cloud, provider := range claudeClouds {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(env["CLAUDE_CODE_USE_"+cloud])) {
			s.passProvider(env, provider)
		}
	}
	if s.env["ANTHROPIC_BASE_URL"] != "" {
		s.addSideHeader("ANTHROPIC_CUSTOM_HEADERS")
	}
	s.env["CLAUDE_CONFIG_DIR"], s.env["CLAUDE_CODE_TMPDIR"] = s.home(".claude"), s.env["TMPDIR"]
	for _, feature := range []string{"NONESSENTIAL_TRAFFIC", "BUNDLED_SKILLS", "POLICY_SKILLS", "AUTO_MEMORY", "CLAUDE_MDS"} {
		s.env["CLAUDE_CODE_DISABLE_"+feature] = "1"
	}

	ours := pick(theirs, "model", "modelOverrides", "effortLevel", "alwaysThinkingEnabled", "apiKeyHelper")
	if helper := text(ours["apiKeyHelper"]); helper != "" && runtime.GOOS != "windows" {
		ours["apiKeyHelper"] = "export HOME=" + shellQuote(inUserHome("")) + "; " + helper
	}
	ours["disableAllHooks"], ours["disableClaudeAiConnectors"] = true, true
	ours["enabledPlugins"] = settings.Table{"cc-plugin-plugin-authoring@builtin": false} // a skill that does not count as bundled
	if claudeSandboxWorks(ctx, s) {
		ours["sandbox"] = settings.Table{"enabled": true, "allowUnsandboxedCommands": false}
	}
	s.save(".claude/settings.json", ours)
	claudeLogin(ctx, s)

	// Root may not bypass permissions, so each tool is allowed by name.
	args := []string{
		"--print", "--output-format=stream-json", "--verbose", "--setting-sources=user", "--strict-mcp-config",
		"--permission-mode=acceptEdits", "--allowedTools=Bash,PowerShell,Read,Write,Edit,Glob,Grep,Skill",
	}
	if s.Model != "" {
		args = append(args, "--model="+s.Model)
	}
	if s.MaxTurns > 0 {
		args = append(args, "--max-turns="+strconv.Itoa(s.MaxTurns))
	}
	return args
}

// claudeLogin passes a subscription's access token as a variable, which Claude Code neither renews nor saves.
func claudeLogin(ctx context.Context, s *stage) {
	state := s.load(settings.JSON, agents.PathFrom("CLAUDE_CONFIG_DIR", inUserHome("")), ".claude.json")
	s.save(".claude/.claude.json", pick(state, "primaryApiKey"))
	if cmp.Or(s.env["CLAUDE_CODE_OAUTH_TOKEN"], s.env["ANTHROPIC_API_KEY"], s.env["ANTHROPIC_AUTH_TOKEN"]) != "" {
		return
	}
	token := text(below(s.load(settings.JSON, realHome("claude"), ".credentials.json"), "claudeAiOauth")["accessToken"])
	// The login of another directory is under another name.
	if token == "" && runtime.GOOS == "darwin" && realHome("claude") == inUserHome(".claude") {
		item, _ := exec.CommandContext(ctx, "/usr/bin/security", "find-generic-password", "-w", "-s", "Claude Code-credentials").Output()
		token = gjson.GetBytes(item, "claudeAiOauth.accessToken").Str
	}
	if token != "" {
		s.env["CLAUDE_CODE_OAUTH_TOKEN"], s.withheld = token, true
	}
}

// claudeSandboxWorks tries what the sandbox is made of, since with a broken one every command would fail.
func claudeSandboxWorks(ctx context.Context, s *stage) bool {
	if runtime.GOOS != "linux" {
		return runtime.GOOS == "darwin"
	}
	return s.try(ctx, "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "socat", "-V") == nil
}

func readClaude(s *stage) record {
	rec := s.transcripts(".claude/projects")
	for event := range events(s.output()) {
		switch subtype := event.Get("subtype").Str; {
		case subtype == "api_retry": // all that it says of a dead model until it gives up
			rec.retrying = strings.TrimSpace(event.Get("error_status").String() + " " + event.Get("error").String())
		case event.Get("type").Str == "assistant":
			rec.retrying = ""
		case event.Get("type").Str == "result":
			rec.costUSD, rec.cut, rec.failure = event.Get("total_cost_usd").Float(), subtype == "error_max_turns", ""
			if event.Get("is_error").Bool() && !rec.cut {
				rec.failure = cmp.Or(event.Get("result").Str, event.Get("errors").Raw, subtype)
			}
		}
	}
	return rec
}
