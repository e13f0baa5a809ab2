package store_test

import (
	"errors"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/oss"
	"skillclaw/syncd/store/s3"
	"skillclaw/test/fake/front"
	"skillclaw/test/fake/minio"
	fakeoss "skillclaw/test/fake/oss"
	fakes3 "skillclaw/test/fake/s3"
)

// TestMain keeps the SDKs away from this machine's profiles and metadata service.
func TestMain(m *testing.M) {
	var err error
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "OSS_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	err = errors.Join(err, os.Setenv("AWS_EC2_METADATA_DISABLED", "true"),
		os.Setenv("AWS_CONFIG_FILE", os.DevNull), os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull))
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// service is a running server and the way to make a client of it.
type service struct {
	*front.Server
	dial func(t *testing.T, opts s3.Options, patience time.Duration) store.Store
}

func (s service) options() s3.Options {
	return s3.Options{Endpoint: s.Endpoint, Bucket: s.Bucket, Region: s.Region, AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey}
}

func (s service) open(t *testing.T) store.Store { return s.dial(t, s.options(), time.Minute) }

func dialS3(t *testing.T, opts s3.Options, patience time.Duration) store.Store {
	t.Helper()
	st, err := s3.New(opts)
	must(t, err)
	st.Patience = patience
	return st
}

func dialOSS(t *testing.T, opts s3.Options, patience time.Duration) store.Store {
	t.Helper()
	st, err := oss.New(oss.Options(opts))
	must(t, err)
	st.Patience = patience
	return st
}

func startS3(t *testing.T) service    { return service{fakes3.Start(t), dialS3} }
func startOSS(t *testing.T) service   { return service{fakeoss.Start(t).Server, dialOSS} }
func startMinIO(t *testing.T) service { return service{minio.Start(t).Server, dialS3} }

// onFakes runs a test on a new server of each kind.
func onFakes(t *testing.T, test func(*testing.T, service)) {
	t.Parallel()
	t.Run("s3", func(t *testing.T) { t.Parallel(); test(t, startS3(t)) })
	t.Run("oss", func(t *testing.T) { t.Parallel(); test(t, startOSS(t)) })
}

// onAll adds MinIO, for a test that depends on how the service answers.
func onAll(t *testing.T, test func(*testing.T, service)) {
	onFakes(t, test)
	t.Run("minio", func(t *testing.T) { t.Parallel(); test(t, startMinIO(t)) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

// says checks for an error that no caller would act on, and that is fit to show.
func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrExists) {
		t.Errorf("got error %v, want one that says %q", err, want)
	} else if text := err.Error(); !strings.Contains(text, want) || strings.Contains(text, "\n") || strings.Contains(text, "made-up") || len(text) > 250 {
		t.Errorf("got %q, want one short line that says %q and holds no key", text, want)
	}
}

func put(t *testing.T, st store.Store, key, data string) (tag string) {
	t.Helper()
	tag, err := st.Put(t.Context(), key, []byte(data))
	must(t, err)
	return tag
}

func holds(t *testing.T, st store.Store, key, want string) {
	t.Helper()
	if got, err := st.Get(t.Context(), key, int64(len(want))); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q, %v; want %.40q", key, got, err, want)
	}
}

func lacks(t *testing.T, st store.Store, key string) {
	t.Helper()
	_, err := st.Get(t.Context(), key, 1<<20)
	is(t, err, store.ErrNotFound)
	_, err = st.Stat(t.Context(), key)
	is(t, err, store.ErrNotFound)
}

func keys(t *testing.T, st store.Store, prefix string) (keys []string) {
	t.Helper()
	found, err := st.List(t.Context(), prefix)
	must(t, err)
	for _, info := range found {
		keys = append(keys, info.Key)
	}
	return keys
}
