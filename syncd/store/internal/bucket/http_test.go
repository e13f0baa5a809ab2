package bucket

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// crawl is a network that moves a byte each way in so long, and answers with what it was sent.
type crawl time.Duration

func (c crawl) RoundTrip(req *http.Request) (*http.Response, error) {
	sent, err := io.ReadAll(crawling{req.Context(), req.Body, c})
	body := crawling{req.Context(), strings.NewReader(string(sent)), c}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, err
}

type crawling struct {
	ctx context.Context
	io.Reader
	pace crawl
}

func (c crawling) Read(p []byte) (int, error) {
	select {
	case <-c.ctx.Done():
		return 0, c.ctx.Err()
	case <-time.After(time.Duration(c.pace)):
		return c.Reader.Read(p[:1])
	}
}

func TestOnlyAStallEndsATransfer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		echo := func(pace time.Duration) (time.Duration, error) {
			start := time.Now()
			err := New("test", nil).call(t.Context(), "echo", "a", func(ctx context.Context) error {
				req, _ := http.NewRequestWithContext(ctx, http.MethodPut, "/", strings.NewReader(strings.Repeat("x", 100)))
				resp, err := watched{crawl(pace)}.RoundTrip(req)
				if err == nil {
					_, err = io.ReadAll(resp.Body)
				}
				return err
			})
			return time.Since(start), err
		}
		if took, err := echo(9 * time.Second); err != nil || took < 30*time.Minute {
			t.Errorf("a slow transfer ended after %v: %v", took, err)
		}
		if took, err := echo(time.Hour); err == nil || took != 20*time.Second {
			t.Errorf("a stalled transfer ended after %v: %v", took, err)
		}
	})
}
