package runner

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"skillclaw/platform/agents/settings"
	"skillclaw/platform/idle"
)

// everyday are the variables that every agent gets: the locale, the way to the network, and what a system needs to start a program.
var everyday = []string{
	"LANG", "LANGUAGE", "LC_*", "TZ", "USER", "LOGNAME", "USERNAME", "SHELL",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES*", "PROGRAMDATA",
}

// vendors has the starts of a provider's variables, where the first word of its name is not the only one.
var vendors = map[string][]string{
	"alibaba": {"DASHSCOPE"}, "anthropic": {"CLAUDE_CODE_OAUTH"}, "arcee": {"ARCEEAI"}, "copilot": {"GH", "GITHUB"},
	"gemini": {"GOOGLE"}, "google": {"GEMINI"}, "huggingface": {"HF"}, "lmstudio": {"LM"}, "moonshotai": {"MOONSHOT"},
	"tencent": {"TOKENHUB"}, "togetherai": {"TOGETHER"}, "vercel": {"AI_GATEWAY"}, "zai": {"GLM", "Z_AI", "ZHIPU"}, "zhipuai": {"ZHIPU"},
}

// likelyProviders are those whose keys an agent gets when it is to choose by itself.
var likelyProviders = []string{"openrouter", "openai", "anthropic", "gemini", "deepseek", "xai", "groq", "mistral", "kimi", "minimax", "zai", "opencode"}

// userEnv is our own environment, with the files' variables laid over it.
func userEnv(files ...settings.Table) map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	for _, file := range files {
		for name, value := range file {
			env[name] = fmt.Sprint(value)
		}
	}
	return env
}

// pass gives the agent the variables that fit a pattern, in any case, unless they name a hidden path.
func (s *stage) pass(from map[string]string, patterns ...string) {
	for name, value := range from {
		fits := slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(strings.ToUpper(pattern), strings.ToUpper(name))
			return ok
		})
		if fits && !s.isPlace(name) && s.hidden.namedIn(value) == "" {
			s.env[name] = value
		}
	}
}

// isPlace reports whether a variable leads into the private directory, and so must stay as it is.
func (s *stage) isPlace(name string) bool { return strings.HasPrefix(s.env[name], s.private) }

// passKey gives the agent a variable that its settings name, and so a secret whatever it is called.
func (s *stage) passKey(from map[string]string, name string) {
	s.pass(from, name)
	s.noteSecrets(from[name], true)
}

// passProvider gives the agent one provider's keys and addresses. A cloud's go to no other provider, since they may be the store's too.
func (s *stage) passProvider(from map[string]string, provider string) {
	switch word, _, _ := strings.Cut(provider, "-"); {
	case strings.Contains(provider, "bedrock"):
		s.pass(from, "AWS_*", "BEDROCK_*")
		s.pointAt("AWS_CONFIG_FILE", inUserHome(".aws/config"))
		s.pointAt("AWS_SHARED_CREDENTIALS_FILE", inUserHome(".aws/credentials"))
	case strings.Contains(provider, "vertex"):
		s.pass(from, "GOOGLE_*", "GCLOUD_PROJECT", "CLOUD_ML_REGION", "VERTEX_*")
		s.pointAt("GOOGLE_APPLICATION_CREDENTIALS", inUserHome(".config/gcloud/application_default_credentials.json"))
	case provider == "":
		for _, likely := range likelyProviders {
			s.passProvider(from, likely)
		}
	default:
		for _, start := range append([]string{word}, vendors[word]...) {
			s.pass(from, start+"_*API_KEY", start+"_*BASE_URL", start+"_TOKEN", start+"_GITHUB_TOKEN", start+"_RESOURCE_NAME")
		}
	}
}

// pointAt names a file that the agent would have found in the user's home.
func (s *stage) pointAt(variable, file string) {
	if _, err := os.Stat(file); err == nil {
		s.env[variable] = cmp.Or(s.env[variable], file)
	}
}

var reference = idle.Pattern(`(?:\$\{|\{env:)(\w+)\}`)

// passNamed gives the agent the variables that its settings refer to.
func (s *stage) passNamed(from map[string]string, config settings.Table) {
	rewrite(config, func(name, value string) string {
		if slices.Contains([]string{"env", "env_key", "key_env", "api_key_env"}, name) {
			s.passKey(from, value)
		}
		for _, match := range reference().FindAllStringSubmatch(value, -1) {
			s.pass(from, match[1])
			s.noteSecrets(from[match[1]], secretName().MatchString(name))
		}
		return value
	})
}

// addSideHeader adds to a variable that has a header on each line.
func (s *stage) addSideHeader(variable string) {
	s.env[variable] = strings.TrimSpace(s.env[variable] + "\n" + sideHeader + ": " + sideValue)
}
