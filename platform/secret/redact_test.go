package secret_test

import (
	"testing"

	"skillclaw/platform/secret"
)

func TestRedactTakesWeakSecretsAndLeavesCode(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://root:root@localhost/db":                                           "mysql://root:[redacted]@localhost/db",
		"export DB_PASSWORD=letmein; ls":                                           "export DB_PASSWORD=[redacted]; ls",
		`{"password": "open sesame", "api_key": "abcdef123456"}`:                   `{"password": "[redacted]", "api_key": "[redacted]"}`,
		"key AKIAIOSFODNN7" + "EXAMPLE here":                                       "key [redacted] here",
		"sk-ant-" + "made-up-key-000000000000":                                     "[redacted]",
		"-----BEGIN RSA " + "PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----": "[redacted]",

		"postgres://app:$PASSWORD@db":      "",
		"password = request.form.get(x)":   "",
		"token: string; secret = getenv2(": "",
		"PWD=/home/ann/project1":           "",
		"sk-learn-compatible-estimators":   "",
	} {
		if want == "" {
			want = text
		}
		if got := secret.Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
