// Package oss is Alibaba Cloud OSS in memory. It follows the API reference, shares
// no code with the SDK, and has not been compared with the real service.
package oss

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"skillclaw/test/fake/front"
)

// Versioning is a bucket's setting.
type Versioning int

// A bucket starts as Unversioned, and a real one never returns to that.
const (
	Unversioned Versioning = iota
	Enabled
	Suspended
)

// Server is the service behind a front. Its endpoint names no region, so a client must be given Region.
type Server struct {
	*front.Server

	mu         sync.Mutex
	versioning Versioning
	history    map[string][]version // newest first
	serial     int
}

// version is never changed once it is stored.
type version struct {
	id                 string
	data               []byte
	etag               string
	modified           time.Time
	appendable, marker bool
}

const nullID = "null" // of what is written while versioning is not enabled

// refusal is an error answer.
type refusal struct {
	status int
	code   string
}

// Start serves an empty, unversioned bucket until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{Server: front.New("cn-hangzhou"), history: map[string][]version{}}
	s.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refused := s.serve(w, r)
		if refused == nil {
			return
		}
		if r.Method == http.MethodHead {
			w.Header().Set("X-Oss-Err", base64.StdEncoding.EncodeToString([]byte("<Error><Code>"+refused.code+"</Code></Error>")))
		}
		front.Refuse(w, r, refused.status, refused.code)
	}))
	return s
}

// SetVersioning changes the bucket's setting.
func (s *Server) SetVersioning(v Versioning) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versioning = v
}

// Versions returns how many versions and delete markers there are of the keys that start with prefix.
func (s *Server) Versions(prefix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.keys(prefix) {
		n += len(s.history[key])
	}
	return n
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) *refusal {
	bucket, key := front.Split(r)
	if bucket != s.Bucket {
		return &refusal{http.StatusNotFound, "NoSuchBucket"}
	}
	if refused := s.authenticate(r); refused != nil {
		return refused
	}
	s.Tamper(r)
	switch query := r.URL.Query(); {
	case r.Method == http.MethodGet && key == "" && query.Has("versions"):
		return s.listVersions(w, query)
	case r.Method == http.MethodGet && key == "" && query.Get("list-type") == "2":
		return s.listObjects(w, query)
	case r.Method == http.MethodGet, r.Method == http.MethodHead:
		return s.get(w, r, key)
	case r.Method == http.MethodPut:
		return s.put(w, r, key)
	case r.Method == http.MethodPost && query.Has("append"):
		return s.append(w, r, key)
	case r.Method == http.MethodDelete:
		s.delete(key, query.Get("versionId"))
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return &refusal{http.StatusMethodNotAllowed, "MethodNotAllowed"}
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, key string) *refusal {
	s.mu.Lock()
	v, ok := s.latest(key)
	s.mu.Unlock()
	if !ok || v.marker {
		return &refusal{http.StatusNotFound, "NoSuchKey"}
	}
	w.Header().Set("ETag", v.etag)
	http.ServeContent(w, r, "", v.modified, bytes.NewReader(v.data))
	return nil
}

func (s *Server) put(w http.ResponseWriter, r *http.Request, key string) *refusal {
	if r.Header.Get("If-None-Match") != "" || r.Header.Get("If-Match") != "" {
		return &refusal{http.StatusBadRequest, "NotImplemented"}
	}
	data, refused := receive(r)
	if refused != nil {
		return refused
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The header has no effect, and no error says so, once a bucket has had versioning.
	forbidden := r.Header.Get("X-Oss-Forbid-Overwrite") == "true" && s.versioning == Unversioned && !s.Faults().IgnoreCondition
	if _, exists := s.latest(key); exists && forbidden {
		return &refusal{http.StatusConflict, "FileAlreadyExists"}
	}
	w.Header().Set("ETag", s.add(key, version{data: data}))
	return nil
}

func (s *Server) append(w http.ResponseWriter, r *http.Request, key string) *refusal {
	position, err := strconv.Atoi(r.URL.Query().Get("position"))
	if err != nil {
		return &refusal{http.StatusBadRequest, "MissingArgument"}
	}
	data, refused := receive(r)
	if refused != nil {
		return refused
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch old, exists := s.latest(key); {
	case s.Faults().IgnoreCondition:
	case exists && !old.appendable: // a delete marker too
		return &refusal{http.StatusConflict, "ObjectNotAppendable"}
	case position != len(old.data):
		w.Header().Set("X-Oss-Next-Append-Position", strconv.Itoa(len(old.data)))
		return &refusal{http.StatusConflict, "PositionNotEqualToLength"}
	case exists:
		data = slices.Concat(old.data, data)
		s.remove(key, old.id) // appending leaves no old version
	}
	w.Header().Set("ETag", s.add(key, version{data: data, appendable: true}))
	w.Header().Set("X-Oss-Next-Append-Position", strconv.Itoa(len(data)))
	return nil
}

func receive(r *http.Request) ([]byte, *refusal) {
	if r.ContentLength < 0 {
		return nil, &refusal{http.StatusLengthRequired, "MissingContentLength"}
	}
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, &refusal{http.StatusBadRequest, "RequestTimeout"}
	}
	sum := md5.Sum(data)
	if claimed := r.Header.Get("Content-MD5"); claimed != "" && claimed != base64.StdEncoding.EncodeToString(sum[:]) {
		return nil, &refusal{http.StatusBadRequest, "InvalidDigest"}
	}
	return data, nil
}

func (s *Server) delete(key, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case id != "":
		s.remove(key, id)
	case s.versioning == Unversioned:
		s.remove(key, nullID)
	default:
		s.add(key, version{marker: true})
	}
}

// The methods below need s.mu.

func (s *Server) latest(key string) (version, bool) {
	if versions := s.history[key]; len(versions) > 0 {
		return versions[0], true
	}
	return version{}, false
}

func (s *Server) add(key string, v version) (etag string) {
	s.serial++
	v.id, v.etag, v.modified = nullID, fmt.Sprintf(`"%X"`, md5.Sum(v.data)), time.Now().UTC()
	if s.versioning == Enabled {
		v.id = fmt.Sprintf("CAEQ%08d-", s.serial)
	}
	s.remove(key, v.id)
	s.history[key] = slices.Insert(s.history[key], 0, v)
	return v.etag
}

func (s *Server) remove(key, id string) {
	s.history[key] = slices.DeleteFunc(s.history[key], func(v version) bool { return v.id == id })
}

func (s *Server) keys(prefix string) (keys []string) {
	for key, versions := range s.history {
		if len(versions) > 0 && strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
