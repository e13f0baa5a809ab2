// Package s3 is an S3 service in memory. It keeps no versions and checks no signatures; package minio does both.
package s3

import (
	"bytes"
	"io/fs"
	"net/http"
	"testing"
	"testing/fstest"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"skillclaw/test/fake/front"
)

// Start serves an empty bucket until the test ends.
func Start(t testing.TB) *front.Server {
	t.Helper()
	return StartWith(t, fstest.MapFS{})
}

// StartWith is Start with a copy of these files in the bucket.
func StartWith(t testing.TB, files fs.FS) *front.Server {
	t.Helper()
	s := front.New("us-east-1")
	memory := s3mem.New() // it checks If-None-Match and stores under one lock
	if err := memory.CreateBucket(s.Bucket); err != nil {
		t.Fatal(err)
	}
	err := fs.WalkDir(files, ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, key)
		if err == nil {
			meta := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
			_, err = memory.PutObject(s.Bucket, key, meta, bytes.NewReader(data), int64(len(data)), nil)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	service := gofakes3.New(memory, gofakes3.WithoutVersioning()).Server()
	s.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if bucket, _ := front.Split(r); bucket != s.Bucket {
			front.Refuse(w, r, http.StatusNotFound, "NoSuchBucket") // gofakes3 doesn't look for every request
			return
		}
		s.Tamper(r)
		service.ServeHTTP(w, r)
	}))
	return s
}
