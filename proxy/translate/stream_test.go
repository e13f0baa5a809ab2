package translate

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run in a bubble: its clock is fake, and it fails if a goroutine is left behind.

// live opens a stream, and returns the upstream's end and a function that takes what the client has got.
func live(t *testing.T, protocol string) (upstream *io.PipeWriter, received func() string) {
	body, upstream := io.Pipe()
	resp := open(t, answering(200, body), "POST", protocol, question(protocol, true))
	t.Cleanup(func() { resp.Body.Close() })
	reads := make(chan string, 1000)
	go func() {
		for buf := make([]byte, 1<<16); ; {
			n, err := resp.Body.Read(buf)
			if err != nil {
				reads <- err.Error()
				return
			}
			reads <- string(buf[:n])
		}
	}()
	return upstream, func() (text string) {
		for synctest.Wait(); len(reads) > 0; {
			text += <-reads
		}
		return text
	}
}

func TestEachChunkIsSentAsItComes(t *testing.T) {
	for _, protocol := range protocols {
		synctest.Test(t, func(t *testing.T) {
			upstream, received := live(t, protocol)
			for _, step := range []struct{ event, want string }{
				{delta(`"reasoning_content":"one"`), "one"},
				{delta(`"content":"two"`), "two"},
				{delta(`"tool_calls":[{"index":0,"function":{"name":"read","arguments":"{\"three"}}]`), "three"},
				{delta(`"tool_calls":[{"index":0,"function":{"arguments":"\":4444}"}}]`), "4444"},
				{delta(`"tool_calls":[{"index":1,"function":{"name":"read","arguments":"{\"five"}}]`), "five"},
				{"[DONE]", "output_tokens"},
			} {
				_, err := io.WriteString(upstream, sse(step.event))
				check(t, err)
				if got := received(); !strings.Contains(got, step.want) {
					t.Fatalf("%s: after %s came %q", protocol, step.event, got)
				}
			}
			time.Sleep(linger)
			if got := received(); got != "EOF" {
				t.Errorf("%s: the upstream stayed open, and the client got %q", protocol, got)
			}
		})
	}
}

func TestASilentUpstreamIsCoveredByPingsForAWhile(t *testing.T) {
	for protocol, ping := range map[string]string{"messages": "event: ping", "responses": "event: response.in_progress"} {
		synctest.Test(t, func(t *testing.T) {
			upstream, received := live(t, protocol)
			pings := func(d time.Duration) int {
				received()
				time.Sleep(d)
				return strings.Count(received(), ping)
			}
			first, _, late := pings(3*pingInterval), pings(patience), pings(patience)
			_, err := io.WriteString(upstream, ": alive\n\n")
			check(t, err)
			if again := pings(pingInterval); first != 3 || late != 0 || again != 1 {
				t.Errorf("%s: %d pings at first, %d late, %d after a sign of life", protocol, first, late, again)
			}
		})
	}
}

func TestCancellingOrClosingEndsEverything(t *testing.T) {
	for _, reading := range []bool{false, true} {
		for _, closing := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				body, upstream := io.Pipe()
				req := httptest.NewRequestWithContext(ctx, "POST", "/v1/messages", strings.NewReader(question("messages", true)))
				resp, err := answering(200, body).RoundTrip(req)
				check(t, err)
				if reading {
					_, err := resp.Body.Read(make([]byte, 1<<16))
					check(t, err)
				}
				synctest.Wait()
				if closing {
					resp.Body.Close()
				} else {
					cancel()
				}
				synctest.Wait()
				if _, err := upstream.Write([]byte("x")); err == nil {
					t.Error("the upstream's body is still open")
				}
				if _, err := io.ReadAll(resp.Body); !errors.Is(err, context.Canceled) {
					t.Errorf("the client's body ended with %v", err)
				}
			})
		}
	}
}

func TestAnOpenStreamKeepsNothingOfItsRequest(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the first only ages what is pooled
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	const streams = 20
	for agent, protocol := range map[string]string{"claude-code": "messages", "codex": "responses"} {
		request := strings.Replace(session(t, agent)[1], "Deploy the app.", strings.Repeat("x", 1<<20), 1)
		var sent []*http.Request // as a real transport keeps them
		rt := New(roundTrip(func(req *http.Request) (*http.Response, error) {
			sent = append(sent, req)
			body, _ := io.Pipe()
			return answer(200, body), req.Body.Close()
		}))
		before := heap()
		for range streams {
			defer open(t, rt, "POST", protocol, request).Body.Close()
		}
		if each := (heap() - before) / streams; each > 32<<10 {
			t.Errorf("%s: a stream holds %d bytes", protocol, each)
		}
		runtime.KeepAlive(sent)
	}
}
