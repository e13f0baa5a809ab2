package store_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/s3"
	"skillclaw/test/fake/front"
	"skillclaw/test/fake/minio"
)

// everyCall checks that each method fails in the same words.
func everyCall(ctx context.Context, t *testing.T, st store.Store, want string) {
	t.Helper()
	calls := []func() error{
		func() error { _, err := st.Get(ctx, "a/b", 1); return err },
		func() error { return st.Create(ctx, "a/b", []byte("x")) },
		func() error { _, err := st.Put(ctx, "a/b", []byte("x")); return err },
		func() error { _, err := st.Stat(ctx, "a/b"); return err },
		func() error { _, err := st.List(ctx, "a/"); return err },
		func() error { return st.Delete(ctx, "a/b") },
		func() error { return st.DropOld(ctx, "a/") },
	}
	errs := make(chan error)
	for _, call := range calls {
		go func() { errs <- call() }()
	}
	for range calls {
		says(t, <-errs, want)
	}
}

// before returns a client of s's kind that talks to handler instead.
func (s service) before(t *testing.T, patience time.Duration, handler http.HandlerFunc) store.Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	opts := s.options()
	opts.Endpoint = server.URL
	return s.dial(t, opts, patience)
}

func TestAPollAndACommitAreOneRequestEach(t *testing.T) {
	onAll(t, func(t *testing.T, s service) {
		st := s.open(t)
		var want []front.Request
		for _, key := range []string{"log/1", "log/2", "log/3"} {
			_, err := st.Get(t.Context(), key, 1)
			is(t, err, store.ErrNotFound)
			must(t, st.Create(t.Context(), key, []byte("x")))
			holds(t, st, key, "x")
			want = append(want, []front.Request{{Method: "GET", Key: key}, {Method: "PUT", Key: key}, {Method: "GET", Key: key}}...)
		}
		if got := s.Take(); !slices.Equal(got, want) || s.Connections() != 1 {
			t.Errorf("sent %v on %d connections, want %v on one", got, s.Connections(), want)
		}
	})
}

func TestAMissingBucketIsNotAnEmptyOne(t *testing.T) {
	onAll(t, func(t *testing.T, s service) {
		opts := s.options()
		opts.Bucket = "another"
		everyCall(t.Context(), t, s.dial(t, opts, time.Minute), "no such bucket")
	})
}

func TestAWebServerIsNotAnEmptyBucket(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		everyCall(t.Context(), t, s.before(t, time.Minute, http.NotFound), "endpoint")
		welcome := s.before(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Welcome</html>") })
		_, err := welcome.List(t.Context(), "a/")
		says(t, err, "endpoint")
	})
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		st := s.before(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, s.Endpoint+r.URL.Path, http.StatusFound)
		})
		everyCall(t.Context(), t, st, "endpoint")
		if got := s.Take(); got != nil {
			t.Errorf("the other host got %v", got)
		}
	})
}

func TestWrongKeys(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) service{"oss": startOSS, "minio": startMinIO} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			id, secret := s.options(), s.options()
			id.AccessKeyID += "-2"
			secret.SecretAccessKey += "-2"
			for _, opts := range []s3.Options{id, secret} {
				everyCall(t.Context(), t, s.dial(t, opts, time.Minute), "check access_key_id")
			}
		})
	}
}

func TestDenialNamesThePermission(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		s.Set(front.Faults{Refuse: 100, Status: http.StatusForbidden, Code: "AccessDenied"})
		everyCall(t.Context(), t, s.open(t), "ListBucket")
		if n := s.Count("PUT", ""); n != 2 {
			t.Errorf("two writes took %d requests", n)
		}
	})
}

func TestPassingFailuresAreRetried(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		st := s.open(t)
		for code, status := range map[string]int{"InternalError": 500, "SlowDown": 503, "TooManyRequests": 429, "ConditionalRequestConflict": 409} {
			s.Set(front.Faults{Refuse: 1, Status: status, Code: code})
			must(t, st.Create(t.Context(), code, []byte("x")))
			if n := s.Count("PUT", code); n != 2 {
				t.Errorf("%s: %d requests, want 2", code, n)
			}
		}
	})
}

func TestAnOutageIsAnErrorAndPasses(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		st := s.open(t)
		s.Set(front.Faults{Down: true})
		everyCall(t.Context(), t, st, "check the network")
		s.Set(front.Faults{Refuse: 100, Status: http.StatusServiceUnavailable, Code: "SlowDown"})
		everyCall(t.Context(), t, st, "try again later")
		s.Set(front.Faults{Latency: time.Millisecond})
		must(t, st.Create(t.Context(), "a/b", []byte("x")))
	})
}

func TestALostReplyStoresOnce(t *testing.T) {
	onAll(t, func(t *testing.T, s service) {
		st := s.open(t)
		s.Set(front.Faults{DropReplies: 1})
		is(t, st.Create(t.Context(), "log/1", []byte("once")), store.ErrExists)
		holds(t, st, "log/1", "once")
	})
}

func TestARejectedConditionIsAClearRefusal(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		st := s.open(t)
		s.Set(front.Faults{RejectCondition: true})
		says(t, st.Create(t.Context(), "log/1", []byte("x")), "no conditional writes")
		lacks(t, st, "log/1")
		if n := s.Count("PUT", ""); n != 1 {
			t.Errorf("tried %d times", n)
		}
	})
}

func TestAHangIsAnError(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		const patience = 200 * time.Millisecond
		s.Set(front.Faults{Hang: true})
		st := s.dial(t, s.options(), patience)
		everyCall(t.Context(), t, st, "no answer")
		says(t, st.Create(t.Context(), "large", make([]byte, 16<<20)), "no answer") // more than the sockets hold

		stalled := s.before(t, patience, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, "a start")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		_, err := stalled.Get(t.Context(), "a", 100)
		says(t, err, "no answer")
	})
}

func TestCancelEndsAHang(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		ctx, cancel := context.WithCancel(t.Context())
		st := s.before(t, time.Hour, func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		})
		_, err := st.Get(ctx, "a", 1)
		is(t, err, context.Canceled)
		everyCall(ctx, t, st, "canceled")
	})
}

func TestABodyThatIsCutShortIsFetchedAgain(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		var tries atomic.Int32
		holds(t, s.before(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "2")
			_, _ = io.WriteString(w, "ab"[:tries.Add(1)])
		}), "a", "ab")
	})
}

func TestAnEndlessBodyIsTooLarge(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		st := s.before(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, strings.Repeat("x", 4096))
			}
		})
		_, err := st.Get(t.Context(), "a", 1<<16)
		is(t, err, store.ErrTooLarge)
	})
}

// MinIO answers before it has read the body, and then hangs up on a client that is still sending.
func TestALargeCreateOfAnExistingKey(t *testing.T) {
	t.Parallel()
	s := minio.Start(t)
	direct := service{s.Server, dialS3}.options()
	direct.Endpoint = s.Direct
	for _, st := range []store.Store{dialS3(t, direct, time.Minute), service{s.Server, dialS3}.open(t)} {
		put(t, st, "blob", "x")
		for size := 200 << 10; size < 20<<20; size *= 2 {
			is(t, st.Create(t.Context(), "blob", make([]byte, size)), store.ErrExists)
		}
	}
}
