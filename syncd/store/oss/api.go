package oss

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/aliyun/aliyun-oss-go-sdk/oss"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/internal/bucket"
)

const pageSize = 999 // just within the limit; the default is 100

// errDeleted is not mended here, since that would erase the history that the bucket's owner chose to keep.
const errDeleted bucket.Permanent = "it was deleted, and a versioned OSS bucket can't safely create it again; restore it, or delete all its versions"

// api implements bucket.API.
type api struct{ bucket *oss.Bucket }

func (a api) Get(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	var header http.Header
	body, err := a.bucket.GetObject(key, with(ctx, oss.GetResponseHeader(&header))...)
	return body, size(header), refusal(err)
}

// Create appends at position 0. The obvious x-oss-forbid-overwrite is silently
// ignored once a bucket has had versioning, which its owner may turn on at any time.
func (a api) Create(ctx context.Context, key string, data []byte) error {
	_, err := a.bucket.AppendObject(key, bytes.NewReader(data), 0, with(ctx, oss.ContentMD5(bucket.ContentMD5(data)))...)
	r, ok := errors.AsType[*bucket.Refusal](refusal(err))
	switch {
	case !ok:
		return err
	case r.Code == "PositionNotEqualToLength":
		return store.ErrExists
	case r.Code == "ObjectNotAppendable":
		return a.obstacle(ctx, key)
	case r.Unsupported():
		return bucket.ErrNoCondition
	}
	return r
}

// obstacle tells an object that Put made from a delete marker, since neither can be appended to.
func (a api) obstacle(ctx context.Context, key string) error {
	_, err := a.Head(ctx, key)
	if r, ok := errors.AsType[*bucket.Refusal](err); ok && r.Status == http.StatusNotFound {
		return errDeleted
	}
	if err != nil {
		return err
	}
	return store.ErrExists
}

func (a api) Put(ctx context.Context, key string, data []byte) (string, error) {
	var header http.Header
	err := a.bucket.PutObject(key, bytes.NewReader(data), with(ctx, oss.ContentMD5(bucket.ContentMD5(data)), oss.GetResponseHeader(&header))...)
	return header.Get("ETag"), refusal(err)
}

func (a api) Head(ctx context.Context, key string) (store.Info, error) {
	header, err := a.bucket.GetObjectDetailedMeta(key, with(ctx)...)
	if err != nil {
		return store.Info{}, refusal(err)
	}
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	return store.Info{Key: key, Size: size(header), Tag: header.Get("ETag"), Modified: modified}, err
}

func (a api) Delete(ctx context.Context, key, version string) error {
	options := with(ctx)
	if version != "" {
		options = append(options, oss.VersionId(version))
	}
	return refusal(a.bucket.DeleteObject(key, options...))
}

func (a api) Objects(ctx context.Context, prefix string, from bucket.Cursor) (bucket.Page[store.Info], error) {
	options := with(ctx, oss.Prefix(prefix), oss.MaxKeys(pageSize))
	if from.Token != "" {
		options = append(options, oss.ContinuationToken(from.Token))
	}
	out, err := a.bucket.ListObjectsV2(options...)
	page := bucket.Page[store.Info]{More: out.IsTruncated, Next: bucket.Cursor{Token: out.NextContinuationToken}}
	for _, o := range out.Objects {
		page.Items = append(page.Items, store.Info{Key: o.Key, Size: o.Size, Tag: o.ETag, Modified: o.LastModified})
	}
	return page, refusal(err)
}

func (a api) Versions(ctx context.Context, prefix string, from bucket.Cursor) (bucket.Page[bucket.Version], error) {
	options := with(ctx, oss.Prefix(prefix), oss.MaxKeys(pageSize))
	if from.Token != "" {
		options = append(options, oss.KeyMarker(from.Token), oss.VersionIdMarker(from.Version))
	}
	out, err := a.bucket.ListObjectVersions(options...)
	page := bucket.Page[bucket.Version]{More: out.IsTruncated, Next: bucket.Cursor{Token: out.NextKeyMarker, Version: out.NextVersionIdMarker}}
	for _, v := range out.ObjectVersions {
		page.Items = append(page.Items, bucket.Version{Key: v.Key, ID: v.VersionId, Current: v.IsLatest})
	}
	for _, m := range out.ObjectDeleteMarkers {
		page.Items = append(page.Items, bucket.Version{Key: m.Key, ID: m.VersionId, Marker: true})
	}
	return page, refusal(err)
}

// with adds what every request needs. V4 is specified with x-oss-date, which the SDK leaves out.
func with(ctx context.Context, options ...oss.Option) []oss.Option {
	return append(options, oss.WithContext(ctx), oss.SetHeader("X-Oss-Date", time.Now().UTC().Format("20060102T150405Z")))
}

func size(header http.Header) int64 {
	n, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

func refusal(err error) error {
	e, ok := errors.AsType[oss.ServiceError](err)
	if !ok {
		return err
	}
	if e.Endpoint != "" {
		e.Code = "PermanentRedirect" // OSS calls a bucket in another region AccessDenied
	}
	return &bucket.Refusal{Status: e.StatusCode, Code: e.Code}
}
