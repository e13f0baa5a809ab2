package cli

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillclaw/cmd/internal/envfile"
	"skillclaw/platform/agents"
	"skillclaw/platform/config"
)

// A service has none of the shell's variables. These say where things are, hold no secret, and go into its definition.
var (
	pathVariables = strings.Fields(`SKILLCLAW_HOME HERMES_HOME CODEX_HOME CLAUDE_CONFIG_DIR OPENCODE_CONFIG OPENCODE_CONFIG_DIR
		OPENCLAW_HOME OPENCLAW_STATE_DIR OPENCLAW_CONFIG_PATH QWENPAW_WORKING_DIR QWENPAW_SECRET_DIR COPAW_WORKING_DIR COPAW_SECRET_DIR
		IRONCLAW_BASE_DIR IRONCLAW_REBORN_HOME PICOCLAW_HOME PICOCLAW_CONFIG ZEROCLAW_CONFIG_DIR XDG_CONFIG_HOME XDG_DATA_HOME
		SSL_CERT_FILE AWS_CA_BUNDLE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE`)
	plainVariables = strings.Fields(`HOME USER PATH USERPROFILE USERNAME APPDATA LOCALAPPDATA OPENCLAW_PROFILE SSL_CERT_DIR AWS_PROFILE AWS_REGION
		AWS_DEFAULT_REGION AWS_EC2_METADATA_DISABLED BEDROCK_MODEL BEDROCK_REGION SKILLCLAW_USE_BEDROCK SKILLCLAW_LLM_REQUEST_TIMEOUT_S NO_PROXY no_proxy`)
	// These are secrets if they have a password.
	proxyVariables = strings.Fields("HTTPS_PROXY https_proxy HTTP_PROXY http_proxy")
)

// notFromShell has the variables that loadServiceEnv has set.
var notFromShell = map[string]bool{}

// loadServiceEnv gives a command the variables that the service has. The shell's own win.
func loadServiceEnv() {
	home, err := config.Home()
	if err != nil {
		return // the command says so
	}
	values, err := envfile.Read(filepath.Join(home, envfile.OfService))
	if err != nil { // `stop` and `restore` must work all the same
		fmt.Fprintln(os.Stderr, "Going on without", printable(err.Error()))
	}
	for _, set := range [][]string{config.AWSVariables, config.OSSVariables} { // the shell's key does not go with the file's token
		if os.Getenv(set[0]) != "" {
			maps.DeleteFunc(values, func(name, _ string) bool { return slices.Contains(set, name) })
		}
	}
	for name, value := range values {
		if _, set := os.LookupEnv(name); !set {
			notFromShell[name] = os.Setenv(name, value) == nil
		}
	}
}

func shellValue(name string) string {
	if notFromShell[name] {
		return ""
	}
	return os.Getenv(name)
}

func hasPassword(proxy string) bool {
	u, err := url.Parse(proxy)
	return err != nil || u.User != nil || strings.Contains(proxy, "@")
}

func serviceVariables() map[string]string {
	env := map[string]string{}
	for _, name := range pathVariables {
		env[name] = agents.PathFrom(name, "")
	}
	for _, name := range slices.Concat(plainVariables, proxyVariables) {
		if value := os.Getenv(name); !slices.Contains(proxyVariables, name) || !hasPassword(value) {
			env[name] = value
		}
	}
	if runtime.GOOS == "windows" { // the account's own applies, and may be longer than a service's command
		delete(env, "PATH")
	}
	maps.DeleteFunc(env, func(name, value string) bool { return value == "" || notFromShell[name] })
	return env
}

// secretVariables returns those that the configuration names, and those of this shell that would be used here.
func (s *homeService) secretVariables() ([]string, error) {
	var named, ambient []string
	if !s.server || slices.Contains(s.Args, "--use-skillclaw-config") {
		cfg, err := config.Load(s.home)
		if err != nil {
			return nil, err
		}
		named, ambient = cfg.SecretVariables(), cfg.CloudVariables()
	} else {
		ambient = slices.Concat([]string{"OPENAI_API_KEY", "OPENAI_BASE_URL"}, config.AWSVariables, config.OSSVariables)
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		ofServer := strings.HasPrefix(name, "EVOLVE_") || strings.HasPrefix(name, "AGENT_EVOLVE_")
		used := slices.Contains(ambient, name) || s.server && ofServer || slices.Contains(proxyVariables, name) && hasPassword(value)
		if used && shellValue(name) != "" {
			named = append(named, name)
		}
	}
	slices.Sort(named)
	return slices.Compact(named), nil
}

// envFiles returns those that the service reads. The first is the home's.
func (s *homeService) envFiles() []string {
	files := []string{filepath.Join(s.home, envfile.OfService)}
	if !s.server {
		return files
	}
	own := ".env"
	for i, arg := range s.Args {
		if path, ok := strings.CutPrefix(arg, "--env-file="); ok {
			own = path
		} else if i > 0 && s.Args[i-1] == "--env-file" {
			own = arg
		}
	}
	if !filepath.IsAbs(own) {
		own = filepath.Join(s.Dir, own)
	}
	return append(files, own)
}

// checkSecrets refuses a service that would lack a secret or have another one, unless it may copy that from this shell.
func (s *homeService) checkSecrets(save bool) error {
	names, err := s.secretVariables()
	if err != nil {
		return err
	}
	files, seen := s.envFiles(), map[string]string{}
	for _, path := range slices.Backward(files) {
		values, err := envfile.Read(path)
		if err != nil {
			return err
		}
		maps.Copy(seen, values)
	}
	var missing, changed []string
	fresh := map[string]string{}
	for _, name := range names {
		if value := shellValue(name); save && !s.foreign && value != "" && value != seen[name] {
			fresh[name] = value
		} else if seen[name] == "" {
			missing = append(missing, name)
		} else if value != "" && value != seen[name] {
			changed = append(changed, name)
		}
	}
	if len(missing) > 0 {
		remedy := fmt.Sprintf("write NAME=value for each in %s, readable by %s alone", files[0], s.User)
		if !s.foreign && !slices.ContainsFunc(missing, func(name string) bool { return shellValue(name) == "" }) {
			remedy = "pass --save-secrets to copy what this shell has to " + files[0]
		}
		return fmt.Errorf("the service would not see %s; %s", strings.Join(missing, ", "), remedy)
	}
	if len(changed) > 0 {
		remedy := "pass --save-secrets to use this shell's"
		if s.foreign {
			remedy = "write this shell's in " + files[0]
		}
		return fmt.Errorf("the service has another value for %s; %s, or unset the variable to keep the service's", strings.Join(changed, ", "), remedy)
	}
	if len(fresh) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.home, 0o700); err != nil {
		return err
	}
	return envfile.Add(files[0], fresh)
}
