package config

import (
	"os"
	"reflect"
	"slices"
	"strings"
)

// Secret is a credential, or env:NAME for the one in that variable. It prints masked.
type Secret string

const envPrefix = "env:"

// Reveal returns the credential itself.
func (s Secret) Reveal() string {
	if name, ok := strings.CutPrefix(string(s), envPrefix); ok {
		return os.Getenv(name)
	}
	return string(s)
}

func (s Secret) String() string {
	if s == "" || strings.HasPrefix(string(s), envPrefix) {
		return string(s)
	}
	return "********"
}

// MarshalText masks the secret in YAML, JSON and logs.
func (s Secret) MarshalText() ([]byte, error) {
	return []byte(s.String()), nil
}

// Secrets returns every credential that the configuration holds or names.
func (c *Config) Secrets() (secrets []string) {
	for _, k := range allKeys {
		if s, ok := reflect.ValueOf(c).Elem().FieldByIndex(k.index).Interface().(Secret); ok && s.Reveal() != "" {
			secrets = append(secrets, s.Reveal())
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
