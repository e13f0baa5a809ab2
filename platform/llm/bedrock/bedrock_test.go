package bedrock_test

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"skillclaw/platform/llm/bedrock"
	fake "skillclaw/test/fake/bedrock"
)

const (
	sonnet = "us.anthropic.claude-sonnet-4-6"
	hello  = `"messages":[{"role":"user","content":"Hello"}]`
)

// rig is a transport in front of a fake Bedrock.
type rig struct {
	*fake.Server
	t         *testing.T
	transport *bedrock.Transport
}

func start(t *testing.T, replies ...fake.Reply) rig { return startWith(t, fake.APIKey, replies...) }

func startWith(t *testing.T, key string, replies ...fake.Reply) rig {
	s := fake.Start(t, replies...)
	return rig{s, t, bedrock.New(bedrock.Options{Region: "eu-west-1", Endpoint: s.URL, Key: key, Model: sonnet}, http.DefaultTransport)}
}

func (r rig) open(method, path, body string) *http.Response {
	r.t.Helper()
	req, _ := http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer the-agents-own")
	resp, err := r.transport.RoundTrip(req)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { resp.Body.Close() })
	return resp
}

// post sends the fields of a request, and returns the answer, which must have the status.
func (r rig) post(status int, fields string) string {
	r.t.Helper()
	resp := r.open("POST", "/chat/completions", "{"+fields+"}")
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		r.t.Fatalf("got %d, %v, want %d: %s\nBedrock got %v", resp.StatusCode, err, status, body, r.Requests())
	}
	return string(body)
}

func (r rig) last() fake.Request { all := r.Requests(); return all[len(all)-1] }

// expect checks pairs of a gjson path and the JSON that is there; "" stands for nothing.
func expect(t *testing.T, document string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := gjson.Get(document, pairs[i]).Raw; got != pairs[i+1] {
			t.Errorf("%s is %s, want %s\nin %s", pairs[i], got, pairs[i+1], document)
		}
	}
}

// onlyAWS leaves the SDK no settings but those given.
func onlyAWS(t *testing.T, pairs ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	pairs = append([]string{"AWS_EC2_METADATA_DISABLED", "true", "AWS_CONFIG_FILE", none, "AWS_SHARED_CREDENTIALS_FILE", none}, pairs...)
	for i := 0; i < len(pairs); i += 2 {
		t.Setenv(pairs[i], pairs[i+1])
	}
}

func TestAWSCredentialsAreReadOnFirstUse(t *testing.T) {
	onlyAWS(t, "AWS_PROFILE", "missing")
	r := startWith(t, "")
	if body := r.post(401, hello); !strings.Contains(body, "missing") {
		t.Errorf("the profile is not named: %s", body)
	}
	onlyAWS(t, "AWS_ACCESS_KEY_ID", fake.AccessKeyID, "AWS_SECRET_ACCESS_KEY", "made-up")
	r.post(200, hello)
	if auth := r.last().Header.Get("Authorization"); !strings.Contains(auth, "/eu-west-1/bedrock/") {
		t.Errorf("signed as %s", auth)
	}
}

func TestNoCredentials(t *testing.T) {
	onlyAWS(t)
	r := startWith(t, "")
	expect(t, r.post(401, hello), "error.message", `"found no valid AWS credentials"`)
	if len(r.Requests()) > 0 {
		t.Error("a request went out unsigned")
	}
}

func TestAPIKeyWinsOverTheEnvironment(t *testing.T) {
	onlyAWS(t, "AWS_BEARER_TOKEN_BEDROCK", fake.APIKey, "AWS_ACCESS_KEY_ID", "other", "AWS_SECRET_ACCESS_KEY", "made-up")
	startWith(t, "wrong").post(403, hello)
	startWith(t, "").post(200, hello)
}

func TestRefusalsKeepTheirStatusAndAreNotRetried(t *testing.T) {
	for _, c := range []struct {
		reply  fake.Reply
		status int
		code   string
	}{
		{fake.Reply{Status: 429, Exception: "ThrottlingException"}, 429, "ThrottlingException"},
		{fake.Reply{Exception: "ThrottlingException"}, 429, "ThrottlingException"},
		{fake.Reply{Status: 503, Exception: "ServiceUnavailableException"}, 503, "ServiceUnavailableException"},
		{fake.Reply{Status: 424, Exception: "ModelErrorException"}, 424, "ModelErrorException"},
		{fake.Reply{Status: 400, Exception: "ValidationException", Message: "Input is too long for requested model."}, 400, "context_length_exceeded"},
	} {
		c.reply.Message += "Why."
		r := start(t, c.reply)
		expect(t, r.post(c.status, hello+`,"stream":true,"max_tokens":9`), "error.code", `"`+c.code+`"`, "error.message", `"`+c.reply.Message+`"`)
		if n := len(r.Requests()); n != 1 {
			t.Errorf("%s: %d calls", c.code, n)
		}
	}
}

func TestWhatIsNotACompletion(t *testing.T) {
	r := start(t)
	list, _ := io.ReadAll(r.open("GET", "/models", "").Body)
	expect(t, string(list), "data.#.id", `["`+sonnet+`"]`)
	if status := r.open("POST", "/embeddings", "{}").StatusCode; status != 404 {
		t.Errorf("embeddings: %d", status)
	}
	r.post(400, `"messages":`)
	r.post(400, hello+`,"n":2`)
	if len(r.Requests()) > 0 {
		t.Error("Bedrock was called")
	}
}

func TestTheLimitOfTokensIsLearnedOnce(t *testing.T) {
	r := start(t)
	r.post(200, hello+`,"max_tokens":99999999999,"stream":true`)
	r.post(200, hello+`,"max_completion_tokens":128000`)
	expect(t, r.last().Body, "inferenceConfig.maxTokens", "20000")
	if n := len(r.Requests()); n != 3 {
		t.Errorf("%d calls, want one refused and two answered", n)
	}
}

func TestChunksComeBeforeTheEndAndClosingHangsUp(t *testing.T) {
	r := start(t, fake.Reply{Blocks: []fake.Block{{Text: "Early"}}, Hold: make(chan struct{})})
	body := r.open("POST", "/chat/completions", "{"+hello+`,"stream":true}`).Body
	for lines := bufio.NewScanner(body); !strings.Contains(lines.Text(), "Early"); {
		if !lines.Scan() {
			t.Fatal("the stream ended without its text")
		}
	}
	body.Close() // or the server, which waits for its calls, would never stop
	if rest, _ := io.ReadAll(body); strings.Contains(string(rest), "[DONE]") {
		t.Errorf("after closing: %s", rest)
	}
}
