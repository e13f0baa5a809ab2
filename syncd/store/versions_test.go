package store_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"skillclaw/syncd/store"
	"skillclaw/test/fake/front"
	"skillclaw/test/fake/minio"
	fakeoss "skillclaw/test/fake/oss"
)

func TestDropOldErasesHistoryUnderThePrefixOnly(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, st store.Store, enable func(), versions func(prefix string) int) {
		put(t, st, "a/从 前+", "from before versioning")
		enable()
		for _, key := range []string{"a/从 前+", "a/删 除+", "a/删 除+", "b/other", "b/other"} {
			put(t, st, key, "new")
		}
		must(t, st.Delete(t.Context(), "a/删 除+"))
		must(t, st.DropOld(t.Context(), "a/"))
		if a, b := versions("a/"), versions("b/"); a != 1 || b != 2 {
			t.Errorf("%d versions are left under the prefix and %d beside it, want 1 and 2", a, b)
		}
		holds(t, st, "a/从 前+", "new")
	}
	t.Run("oss", func(t *testing.T) {
		s := fakeoss.Start(t)
		test(t, service{s.Server, dialOSS}.open(t), func() { s.SetVersioning(fakeoss.Enabled) }, s.Versions)
	})
	t.Run("minio", func(t *testing.T) {
		s := minio.Start(t)
		test(t, service{s.Server, dialS3}.open(t), func() { s.EnableVersioning(t) }, func(prefix string) int {
			out, err := s.Client.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &s.Bucket, Prefix: &prefix})
			must(t, err)
			return len(out.Versions) + len(out.DeleteMarkers)
		})
	})
}

func TestDropOldWithoutTheAPIOrThePermission(t *testing.T) {
	onFakes(t, func(t *testing.T, s service) {
		s.Set(front.Faults{Refuse: 1, Status: http.StatusNotImplemented, Code: "NotImplemented"})
		must(t, s.open(t).DropOld(t.Context(), "a/"))
		s.Set(front.Faults{Refuse: 1, Status: http.StatusForbidden, Code: "AccessDenied"})
		says(t, s.open(t).DropOld(t.Context(), "a/"), "denied")
	})
}

func TestListingsSpanPages(t *testing.T) {
	t.Parallel()
	const n = 5
	test := func(t *testing.T, s service) {
		st := s.open(t)
		s.Set(front.Faults{PageSize: 3})
		for i := range n {
			put(t, st, fmt.Sprintf("a/%d +", i), "old")
		}
		last := fmt.Sprintf("a/%d +", n-1)
		put(t, st, last, "new")
		if got := keys(t, st, "a/"); len(got) != n || got[n-1] != last || s.Count("LIST", "a/") != 2 {
			t.Errorf("listed %d of %d objects in %d requests", len(got), n, s.Count("LIST", "a/"))
		}
		must(t, st.DropOld(t.Context(), "a/"))
		if got := s.Count("DELETE", ""); got != 1 || s.Count("DELETE", last) != 1 {
			t.Errorf("deleted %d versions, want the one on the second page", got)
		}
	}
	t.Run("oss", func(t *testing.T) {
		s := fakeoss.Start(t)
		s.SetVersioning(fakeoss.Enabled)
		test(t, service{s.Server, dialOSS})
	})
	t.Run("minio", func(t *testing.T) {
		s := minio.Start(t)
		s.EnableVersioning(t)
		test(t, service{s.Server, dialS3})
	})
}

func TestOSSVersioningSwitchedOnWhileRunning(t *testing.T) {
	t.Parallel()
	s := fakeoss.Start(t)
	st := service{s.Server, dialOSS}.open(t)
	must(t, st.Create(t.Context(), "log/1", []byte("first")))
	for _, v := range []fakeoss.Versioning{fakeoss.Enabled, fakeoss.Suspended} {
		s.SetVersioning(v)
		is(t, st.Create(t.Context(), "log/1", []byte("second")), store.ErrExists)
		holds(t, st, "log/1", "first")
	}
}

func TestOSSDoesNotTakeADeleteMarkerForAnObject(t *testing.T) {
	t.Parallel()
	s := fakeoss.Start(t)
	s.SetVersioning(fakeoss.Enabled)
	st := service{s.Server, dialOSS}.open(t)
	must(t, st.Create(t.Context(), "log/1", []byte("first")))
	must(t, st.Delete(t.Context(), "log/1"))
	says(t, st.Create(t.Context(), "log/1", []byte("second")), "restore it")
	if n := s.Versions("log/1"); n != 2 {
		t.Errorf("%d versions are left, want the object and its marker", n)
	}
}
