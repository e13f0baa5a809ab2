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
		"postgres://app:pa(ss)w0rd,x@db/app":                                       "postgres://app:[redacted]@db/app",
		"postgres://app:Zx9/Qw+7Lk@db/app":                                         "postgres://app:[redacted]@db/app",
		"mysql --password hunter22 --token 'a b c d e'":                            "mysql --password [redacted] --token '[redacted]'",
		"POSTGRES_PASSWORD: supersecret":                                           "POSTGRES_PASSWORD: [redacted]",
		"DB_PASSWORD=Xk9&mQ2(vL7p\nA=1":                                            "DB_PASSWORD=[redacted]\nA=1",
		`PASSWORD="!Xk9 mQ2(vL7p"`:                                                 `PASSWORD="[redacted]"`,

		"--- PASS: TestSHA256 (0.00s)":                       "",
		"token: oauth2.Token; password = user1.password":     "",
		`"jsonwebtoken": "^9.0.2", google-auth==2.23.4`:      "",
		"fetch(url, {credentials: 'include'})":               "",
		"http://localhost:8080/@scope/a http://[::1]:80/a@b": "",
		"login --password --verbose2 --token $TOKEN --token": "",
		"TOKEN=$(cat f1) PASSWORD=getenv(name)":              "",
		"postgres://app:$PASSWORD@db":                        "",
		"password = request.form.get(x)":                     "",
		"token: string; secret = getenv2(":                   "",
		"PWD=/home/ann/project1":                             "",
		"sk-learn-compatible-estimators":                     "",
	} {
		if want == "" {
			want = text
		}
		if got := secret.Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
