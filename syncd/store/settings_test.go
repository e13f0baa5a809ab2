package store_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skillclaw/syncd/store/oss"
	"skillclaw/syncd/store/s3"
	"skillclaw/test/fake/front"
)

func writeFile(t *testing.T, content string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestBadOptionsAreRefusedAtOnce(t *testing.T) {
	for want, opts := range map[string]s3.Options{
		"a bucket":            {Endpoint: "127.0.0.1"},
		"both access_key_id":  {Endpoint: "127.0.0.1", Bucket: "skills", SecretAccessKey: "made-up"},
		"session_token needs": {Endpoint: "127.0.0.1", Bucket: "skills", SessionToken: "made-up"},
		"endpoint must":       {Endpoint: "https://user:made-up@127.0.0.1", Bucket: "skills"},
	} {
		_, err := s3.New(opts)
		says(t, err, want)
		_, err = oss.New(oss.Options(opts))
		says(t, err, want)
	}
	_, err := s3.New(s3.Options{Endpoint: "oss-cn-hangzhou.aliyuncs.com", Bucket: "skills"})
	says(t, err, "use backend oss")
}

func TestOSSKeysFromTheEnvironment(t *testing.T) {
	s := startOSS(t)
	opts := s3.Options{Endpoint: s.Endpoint, Bucket: s.Bucket, Region: s.Region}
	_, err := oss.New(oss.Options(opts))
	says(t, err, "OSS_ACCESS_KEY_ID")
	t.Setenv("OSS_ACCESS_KEY_ID", s.AccessKeyID)
	t.Setenv("OSS_ACCESS_KEY_SECRET", s.SecretAccessKey)
	lacks(t, dialOSS(t, opts, time.Minute), "a")
}

func TestS3SettingsFromAProfile(t *testing.T) {
	s := startMinIO(t)
	opts := s3.Options{Endpoint: s.Endpoint, Bucket: s.Bucket}
	everyCall(t.Context(), t, dialS3(t, opts, time.Minute), "no valid AWS credentials")

	t.Setenv("AWS_CONFIG_FILE", writeFile(t, "[default]\ncredential_process = echo made-up-secret-in-broken-json\n"))
	everyCall(t.Context(), t, dialS3(t, opts, time.Minute), "no valid AWS credentials")

	t.Setenv("AWS_CONFIG_FILE", writeFile(t, "[default]\naws_access_key_id = "+s.AccessKeyID+"\naws_secret_access_key = "+s.SecretAccessKey))
	lacks(t, dialS3(t, opts, time.Minute), "a")
}

func TestTheSessionTokenIsSent(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.Header.Get("X-Amz-Security-Token")+r.Header.Get("X-Oss-Security-Token"))
		}))
		defer server.Close()
		opts := s.options()
		opts.Endpoint, opts.SessionToken = server.URL, "made-up-token"
		holds(t, s.dial(t, opts, time.Minute), "a", opts.SessionToken)
	})
}

func TestS3OverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "x") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	s := startS3(t)
	opts := s.options()

	opts.Endpoint = strings.TrimPrefix(s.Endpoint, "http://")
	everyCall(t.Context(), t, dialS3(t, opts, time.Minute), "start endpoint with http://")

	opts.Endpoint = strings.TrimPrefix(server.URL, "https://")
	everyCall(t.Context(), t, dialS3(t, opts, time.Minute), "certificate authority")

	t.Setenv("AWS_CA_BUNDLE", writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	holds(t, dialS3(t, opts, time.Minute), "a", "x")
}

func TestS3FindsTheBucketsRegion(t *testing.T) {
	misses := make(chan struct{}, 100)
	st := startS3(t).before(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			misses <- struct{}{}
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			front.Refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect")
		}
	})
	holds(t, st, "a", "")
	holds(t, st, "b", "")
	if len(misses) != 1 {
		t.Errorf("asked the wrong region %d times", len(misses))
	}
}

func TestS3SignsByTheServicesClock(t *testing.T) {
	holds(t, startS3(t).before(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Add(time.Hour).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed).Abs() > 15*time.Minute {
			front.Refuse(w, r, http.StatusForbidden, "RequestTimeTooSkewed")
		}
	}), "a", "")
}
