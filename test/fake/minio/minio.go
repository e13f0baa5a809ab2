// Package minio runs a real MinIO server, the program at $SKILLCLAW_TEST_MINIO.
package minio

import (
	"context"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"skillclaw/test/fake/front"
)

// Server is MinIO behind a front.
type Server struct {
	*front.Server
	Direct string     // MinIO's own endpoint, with no counts and no faults
	Client *s3.Client // it goes there
}

// Start serves an empty bucket until the test ends. Without the program, it skips the test, except in CI.
func Start(t testing.TB) *Server {
	t.Helper()
	program := os.Getenv("SKILLCLAW_TEST_MINIO")
	if program == "" {
		stop := t.Skip
		if os.Getenv("CI") == "true" {
			stop = t.Fatal
		}
		stop("set SKILLCLAW_TEST_MINIO to the path of a minio program")
	}
	s := &Server{Server: front.New("us-east-1")}
	// Another process may take the port between our choosing it and MinIO's listening.
	for try := 1; ; try++ {
		log, ok := s.launch(t, program)
		if ok {
			break
		}
		if try == 3 {
			t.Fatalf("MinIO did not start:\n%s", log)
		}
	}
	s.Start(t, s.proxy(t))
	return s
}

// EnableVersioning makes the bucket keep what is replaced or deleted.
func (s *Server) EnableVersioning(t testing.TB) {
	t.Helper()
	_, err := s.Client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &s.Bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	if err != nil {
		t.Fatal(err)
	}
}

// launch runs the program and makes the bucket, or returns what the program printed.
func (s *Server) launch(t testing.TB, program string) (log string, ok bool) {
	t.Helper()
	home, address := t.TempDir(), freeAddress(t)
	life, kill := context.WithCancel(context.Background()) // t.Context would end before the cleanups that still need the store
	var output strings.Builder
	cmd := exec.CommandContext(life, program, "server", "--quiet", "--address", address, filepath.Join(home, "data"))
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Env = []string{
		"HOME=" + home, "MINIO_ROOT_USER=" + s.AccessKeyID, "MINIO_ROOT_PASSWORD=" + s.SecretAccessKey,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off",
	}
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		kill()
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it only ever ends badly
		kill()
		close(exited)
	}()
	stop := func() { kill(); <-exited }
	t.Cleanup(stop)

	s.Direct = "http://" + address
	s.Client = s3.New(s3.Options{
		BaseEndpoint: &s.Direct, Region: s.Region, UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, ""),
	})
	ctx, cancel := context.WithTimeout(life, time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		if _, err := s.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &s.Bucket}); err == nil {
			return "", true
		}
	}
	stop()
	return output.String(), false
}

func freeAddress(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// proxy passes requests on as they were signed, unless a fault has changed them.
func (s *Server) proxy(t testing.TB) http.Handler {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true, ExpectContinueTimeout: time.Minute}
	t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.Direct, "http://")})
			r.Out.Host = r.In.Host
			if s.Tamper(r.Out) {
				if err := s.sign(r.Out); err != nil {
					t.Error(err)
				}
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

func (s *Server) sign(r *http.Request) error {
	keys := aws.Credentials{AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.SignHTTP(r.Context(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", s.Region, time.Now())
}
