//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"testing"

	"skillclaw/test/fake/front"
	"skillclaw/test/rig"
)

// send makes a request of the fake S3, which checks no signatures.
func (b bucket) send(t *testing.T, method, key, body string) {
	t.Helper()
	request, err := http.NewRequest(method, b.Endpoint+"/"+b.Bucket+"/"+key, strings.NewReader(body))
	rig.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	rig.Check(t, err)
	rig.Check(t, response.Body.Close())
}

func TestALostCommitJustBeforeThePacksEndStopsNoEdit(t *testing.T) {
	t.Parallel()
	b := onS3(t)
	ann := b.member(t, "ann")
	seed(ann, "deploy")
	ann.Claude.Edit("deploy", 1, "A second version.")
	ann.Sync()
	last := 2
	for ; last < 24; last++ {
		ann.MustRun("skills", "rollback", "deploy", fmt.Sprint(1+last%2))
		ann.Sync() // or two may share a commit
	}
	wantEqual(t, "packs", b.Count("PUT", "team/packs/"), 1)

	b.send(t, http.MethodDelete, commitKey(last-1), "")
	text := ann.Claude.Edit("deploy", 2, "After the loss.")
	ann.Sync()
	b.member(t, "late").Claude.Want("deploy/SKILL.md", text)
}

func TestAMemberWhoMayOnlyReadCanPull(t *testing.T) {
	t.Parallel()
	b := onS3(t)
	target, err := url.Parse(b.Endpoint)
	rig.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	readOnly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			proxy.ServeHTTP(w, r)
		} else {
			front.Refuse(w, r, http.StatusForbidden, "AccessDenied")
		}
	}))
	t.Cleanup(readOnly.Close)
	ann, reader := b.member(t, "ann"), b.configure(t, "reader")
	reader.MustRun("config", "sharing.endpoint", readOnly.URL)
	seed(ann, "deploy")
	reader.Mount(rig.Plain)
	reader.MustRun("skills", "pull")

	// The mirror is a few seconds behind each edit.
	reader.Claude.Await("deploy/SKILL.md", ann.Claude.Edit("deploy", 1, "A second version."))
	reader.MustRun("skills", "pull")
}

func TestGarbageAmongTheChoresStopsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"upkeep.json", "null"},
		{"upkeep.json", `{"format":1,"seq":18446744073709551615,"packed":18446744073709551615,"took_ms":4294967295}`},
		{"upkeep.json/file", "x"},
		{"leases/upkeep", noise(1 << 16)},
		{"members/x.json", `{"user":"\u001b[2J"}`},
		{"members/y.json", "null"},
		{"packs/junk", "x"},
		{"packs/00000000000000000001-00000000000000000001-" + strings.Repeat("0", 64) + "-x/0", "x"},
	} {
		t.Run(path.Dir(c[0]), func(t *testing.T) {
			t.Parallel()
			b := onS3(t)
			ann := b.configure(t, "ann")
			b.send(t, http.MethodPut, "team/"+c[0], c[1])
			ann.Mount(rig.Plain)
			seed(ann, "deploy")
			wantNoText(t, ann.MustRun("group", "members"), "\x1b")
			wantCalm(t, ann)
		})
	}
}
