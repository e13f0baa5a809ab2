package secret_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skillclaw/platform/secret"
)

const (
	hex     = "0123456789abcdef"
	base32  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	base36  = "abcdefghijklmnopqrstuvwxyz0123456789"
	base62  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + base36
	urlSafe = base62 + "-_"
)

// A mint makes up tokens from a seed, so that none is committed.
type mint struct{ *rand.Rand }

func newMint() mint { return mint{rand.New(rand.NewPCG(1, 2))} }

func (m mint) of(alphabet string, n int) string {
	token := make([]byte, n)
	for i := range token {
		token[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(token)
}

// wantOne checks that token, and nothing else, is found in text with the token in place of §.
func wantOne(t *testing.T, text, token, kind string) {
	t.Helper()
	before, rest, _ := strings.Cut(text, "§")
	want := []secret.Finding{{Line: 1 + strings.Count(before, "\n"), Kind: kind, Start: len(before), End: len(before) + len(token)}}
	if got := secret.Find([]byte(before + token + rest)); !slices.Equal(got, want) {
		t.Errorf("in %q\ngot  %v\nwant %v", before+token+rest, got, want)
	}
}

func TestTokensAreFoundAnywhere(t *testing.T) {
	m := newMint()
	for _, tc := range []struct{ kind, token string }{
		{"GitHub token", "ghp_" + m.of(base62, 36)},
		{"GitHub token", "ghp_" + strings.Repeat("a1B2", 9)},
		{"GitHub token", "ghs_" + base36},
		{"GitHub token", "github_pat_" + m.of(base62, 22) + "_" + m.of(base62, 59)},
		{"GitLab token", "glpat-" + m.of(urlSafe, 20)},
		{"AWS access key", "AKIA" + m.of(base32, 16)},
		{"Alibaba Cloud access key", "LTAI" + m.of(base62, 20)},
		{"Anthropic key", "sk-ant-" + "api03-" + m.of(urlSafe, 95)},
		{"OpenAI key", "sk-proj-" + m.of(urlSafe, 156)},
		{"API key", "sk-" + m.of(hex, 32)},
		{"Google API key", "AIza" + m.of(urlSafe, 35)},
		{"Slack token", "xoxb-" + m.of(hex[:10], 12) + "-" + m.of(hex[:10], 13) + "-" + m.of(base62, 24)},
		{"Stripe key", "sk_live_" + m.of(base62, 24)},
		{"Hugging Face token", "hf_" + m.of(base62[:52], 34)},
		{"npm token", "npm_" + m.of(base62, 36)},
		{"PyPI token", "pypi-AgE" + m.of(urlSafe, 150)},
		{"SendGrid key", "SG." + m.of(urlSafe, 22) + "." + m.of(urlSafe, 43)},
		{"JSON Web Token", "eyJ" + m.of(urlSafe, 30) + ".eyJ" + m.of(urlSafe, 60) + "." + m.of(urlSafe, 43)},
	} {
		for _, text := range []string{
			"§", "one\r\ntwo\r\nUse §.\r\n", "密钥§。", `{"out":"a\n§\n"}`, "?q%3D§&a",
			"export API_KEY='§'", "Authorization: Bearer §", "https://git:§@git.corp.io/a",
		} {
			wantOne(t, text, tc.token, tc.kind)
		}
	}
}

func TestSecretsAreFoundByContext(t *testing.T) {
	m := newMint()
	for _, tc := range []struct{ kind, text, token string }{
		{"password in a URL", "postgresql://app:§@db.corp.io:5432/app", "winter" + "2024"},
		{"password in a URL", "mysql://app:§@10.0.0.7/app", "S3cr3t" + "@P4ss!"},
		{"password in a URL", "redis://:§@localhost:6379", m.of(base62, 20)},
		{"bearer token", `curl -H "Authorization: Bearer §"`, m.of(hex, 40)},
		{"secret value", "Authorization: Basic §", base64.StdEncoding.EncodeToString([]byte("ci:" + m.of(base62, 16)))},
		{"secret value", "aws_secret_access_key = §", m.of(base62+"+/", 40)},
		{"secret value", `{\"clientSecret\": \"§\"}`, m.of(urlSafe, 32)},
		{"secret value", `os.environ["API_KEY"] = "§"`, m.of(hex, 32)},
		{"secret value", `token := "§"`, m.of(base36, 32)},
		{"secret value", "- **API key:** `§`", m.of(base62, 24)},
		{"secret value", "GET /v1?access_token=§&page=2", m.of(base62, 24)},
		{"secret value", "token: §(staging)", m.of(base62, 24)},
		{"password", "DB_PASSWORD='§'", "k7#Vq" + "&2zLp9!"},
	} {
		wantOne(t, tc.text, tc.token, tc.kind)
	}
}

func TestPrivateKeys(t *testing.T) {
	m := newMint()
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(m.of(base62, ed25519.SeedSize))))
	if err != nil {
		t.Fatal(err)
	}
	encode := func(block pem.Block) string { return strings.TrimSpace(string(pem.EncodeToMemory(&block))) }
	long := encode(pem.Block{
		Type:    "RSA PRIVATE KEY",
		Headers: map[string]string{"Proc-Type": "4,ENCRYPTED", "DEK-Info": "AES-128-CBC," + m.of(hex, 32)},
		Bytes:   []byte(m.of(base62, 1190)),
	})
	for _, key := range []string{
		encode(pem.Block{Type: "PRIVATE KEY", Bytes: der}),
		long,
		strings.ReplaceAll(long, "\n", `\n`),
		strings.ReplaceAll(long, "\n", "\r\n>     "),
		strings.Join(strings.Split(long, "\n")[:8], "\n"),
	} {
		wantOne(t, "key:\n§\nThat is all.", key, "private key")
	}
}

func TestExamplesAreNotFound(t *testing.T) {
	m := newMint()
	block := func(label, body string) string {
		return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----"
	}
	for _, text := range []string{
		"",
		"postgresql://user:pass@localhost",
		"postgresql://app:${DB_PASSWORD}@db.corp.io", "amqp://app:$RABBIT_PW@mq.corp.io", "mysql://app:<password>@db.corp.io",
		"mongodb://admin:mypassword123@cluster.corp.io", "postgres://postgres:postgres@pg:5432", "https://bob:hunter2@example.com",
		"https://registry.corp.io:8443/@scope/name",
		"sk-xxxx", "sk-" + strings.Repeat("x", 48), "ghp_" + strings.Repeat("0", 36), "sk-ant-" + "api03-your-key-goes-in-this-place",
		"AKIA" + "IOSFODNN7EXAMPLE", "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
		"sk-learn-pipelines-for-tabular-data", "task-" + m.of(hex, 32), "ASIAPACIFICREGIONSETTINGS",
		"api_key = YOUR_KEY", "token: ${{ secrets.GITHUB_TOKEN }}", "password: $DATABASE_PW_V2", "password = 'P@ssw0rd123'",
		"token = generateAccessToken(user)", "apiKey: process.env.OPENAI_API_KEY", "secret: /run/secrets/db_password",
		"const encryptionKey = crypto.pbkdf2Sync(pw, salt)", "password: bcrypt.hashpwV2Sync(pw)", "secret = pbkdf2HmacSha256Kdf(pw)",
		"token = self.cfg.jwt_mgr.get_tkn(ctx)", "const auth = AWS_IAM_SVC_ROLE_V2", "secret: k8s-tls-cert-prod-v2",
		"token_address = 0x" + m.of(hex, 40), "commit: " + m.of(hex, 40), "nextPageToken: " + m.of(base62, 32),
		"Authorization: Bearer <token>", "Bearer authentication/authorization", "Bearer eyJ" + m.of(base62, 33) + "...",
		"Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("username:password")),
		block("PRIVATE KEY", "..."),
		block("RSA PRIVATE KEY", "MIIE"+m.of(base62, 28)+"..."),
		block("PRIVATE KEY", strings.Repeat("X", 64)),
		block("CERTIFICATE", m.of(base62, 64)),
	} {
		if got := secret.Find([]byte(text)); got != nil {
			t.Errorf("in %q got %v", text, got)
		}
	}
}

func TestFindingsComeInOrder(t *testing.T) {
	m := newMint()
	var lines []int
	for _, f := range secret.Find([]byte("secret=" + m.of(hex, 32) + "\n\nghp_" + m.of(base62, 36) + " npm_" + m.of(base62, 36))) {
		lines = append(lines, f.Line)
	}
	if !slices.Equal(lines, []int{1, 3, 3}) {
		t.Errorf("got lines %v", lines)
	}
}

// A random token can look like words by chance. This bounds how often.
func TestRandomTokensAreRarelyMissed(t *testing.T) {
	const tries = 5000
	m := newMint()
	for _, tc := range []struct {
		prefix, alphabet string
		length, allowed  int
	}{
		{"ghp_", base62, 36, 0},
		{"AKIA", base32, 16, 0},
		{"sk-proj-", urlSafe, 156, 0},
		{"glpat-", urlSafe, 20, tries / 1000},
		{"token=", hex, 32, tries / 500},
		{"token=", base62, 32, tries / 200},
		{"token=", base36, 32, tries / 25},
		{"password=", base62, 16, tries / 25},
	} {
		missed := 0
		for range tries {
			if secret.Find([]byte(tc.prefix+m.of(tc.alphabet, tc.length))) == nil {
				missed++
			}
		}
		t.Logf("%s and %d of %d characters: missed %d of %d", tc.prefix, tc.length, len(tc.alphabet), missed, tries)
		if missed > tc.allowed {
			t.Errorf("%s: at most %d may be missed", tc.prefix, tc.allowed)
		}
	}
}

// Quadratic work on a megabyte would take minutes, so the limit can be generous.
func TestRepeatedAnchorsTakeLinearTime(t *testing.T) {
	for _, unit := range []string{
		"sk-", "glpat-.", "-eyJ", "://a:", "token=", "token:", `"token:`, "=", " ", "Bearer ", "-----BEGIN PRIVATE KEY-----",
	} {
		start := time.Now()
		secret.Find(bytes.Repeat([]byte(unit), 1<<20/len(unit)))
		if took := time.Since(start); took > 20*time.Second {
			t.Errorf("%q took %v", unit, took)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add([]byte("token='" + newMint().of(base62, 32) + "' a://b:cdefgh@i a://b:c/d@e --token 'abcdef' PWD=a&b Bearer eyJ.eyJ. sk- -----BEGIN PRIVATE KEY----------END "))
	f.Fuzz(func(t *testing.T, data []byte) {
		secret.Redact(string(data)) // which looks further
		end := 0
		for _, found := range secret.Find(data) {
			if found.Start < end || found.End <= found.Start || found.End > len(data) {
				t.Fatalf("bad bounds: %v", found)
			}
			end = found.End
		}
	})
}

func corpus(tb testing.TB) map[string][]byte {
	root := os.Getenv("SKILLCLAW_TEST_CORPUS")
	if root == "" {
		tb.Skip("SKILLCLAW_TEST_CORPUS is not set")
	}
	files := map[string][]byte{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		tb.Fatalf("read %d files of the corpus: %v", len(files), err)
	}
	return files
}

func TestPublicSkillsHoldNoSecrets(t *testing.T) {
	for path, data := range corpus(t) {
		for _, f := range secret.Find(data) {
			t.Errorf("%s:%d: %s: %s", path, f.Line, f.Kind, data[f.Start:f.End])
		}
	}
}

func BenchmarkFind(b *testing.B) {
	files, size := corpus(b), 0
	for _, data := range files {
		size += len(data)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, data := range files {
			secret.Find(data)
		}
	}
}
