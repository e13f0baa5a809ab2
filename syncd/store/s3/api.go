package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"skillclaw/syncd/store"
	"skillclaw/syncd/store/internal/bucket"
)

// api implements bucket.API.
type api struct {
	bucket *string
	client atomic.Pointer[s3.Client] // replaced if the bucket turns out to be in another region
}

func (a *api) Get(ctx context.Context, key string) (io.ReadCloser, int64, error) {
	c := a.client.Load()
	out, err := c.GetObject(ctx, &s3.GetObjectInput{Bucket: a.bucket, Key: &key})
	if err != nil {
		return nil, 0, a.refusal(c, err)
	}
	return out.Body, *cmp.Or(out.ContentLength, aws.Int64(-1)), nil
}

func (a *api) Create(ctx context.Context, key string, data []byte) error {
	_, err := a.put(ctx, key, data, aws.String("*"))
	if r, ok := errors.AsType[*bucket.Refusal](err); ok {
		switch {
		case r.Status == http.StatusPreconditionFailed:
			return store.ErrExists
		case r.Unsupported():
			return bucket.ErrNoCondition
		}
	}
	return err
}

func (a *api) Put(ctx context.Context, key string, data []byte) (string, error) {
	return a.put(ctx, key, data, nil)
}

func (a *api) put(ctx context.Context, key string, data []byte, ifNoneMatch *string) (string, error) {
	c := a.client.Load()
	out, err := c.PutObject(ctx, &s3.PutObjectInput{
		Bucket: a.bucket, Key: &key, IfNoneMatch: ifNoneMatch,
		Body: bytes.NewReader(data), ContentMD5: aws.String(bucket.ContentMD5(data)),
	})
	if err != nil {
		return "", a.refusal(c, err)
	}
	return aws.ToString(out.ETag), nil
}

func (a *api) Head(ctx context.Context, key string) (store.Info, error) {
	c := a.client.Load()
	out, err := c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: a.bucket, Key: &key})
	if err != nil {
		err = a.refusal(c, err)
		if r, ok := errors.AsType[*bucket.Refusal](err); ok {
			r.Code = "" // the SDK made it up from the status
		}
		return store.Info{}, err
	}
	return store.Info{Key: key, Size: aws.ToInt64(out.ContentLength), Tag: aws.ToString(out.ETag), Modified: aws.ToTime(out.LastModified)}, nil
}

func (a *api) Delete(ctx context.Context, key, version string) error {
	c := a.client.Load()
	_, err := c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: a.bucket, Key: &key, VersionId: optional(version)})
	return a.refusal(c, err)
}

func (a *api) Objects(ctx context.Context, prefix string, from bucket.Cursor) (page bucket.Page[store.Info], err error) {
	c := a.client.Load()
	out, err := c.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: a.bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl, ContinuationToken: optional(from.Token),
	})
	if err != nil {
		return page, a.refusal(c, err)
	}
	if out.Name == nil && out.IsTruncated == nil {
		return page, bucket.Permanent("the answer is not a listing; check endpoint") // the SDK takes any page for an empty one
	}
	for _, o := range out.Contents {
		page.Items = append(page.Items, store.Info{
			Key: decode(o.Key, out.EncodingType), Size: aws.ToInt64(o.Size), Tag: aws.ToString(o.ETag), Modified: aws.ToTime(o.LastModified),
		})
	}
	page.More, page.Next.Token = aws.ToBool(out.IsTruncated), aws.ToString(out.NextContinuationToken)
	return page, nil
}

func (a *api) Versions(ctx context.Context, prefix string, from bucket.Cursor) (page bucket.Page[bucket.Version], err error) {
	c := a.client.Load()
	out, err := c.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{
		Bucket: a.bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl,
		KeyMarker: optional(from.Token), VersionIdMarker: optional(from.Version),
	})
	if err != nil {
		return page, a.refusal(c, err)
	}
	for _, v := range out.Versions {
		current := v.IsLatest == nil || *v.IsLatest // in doubt, keep it
		page.Items = append(page.Items, bucket.Version{Key: decode(v.Key, out.EncodingType), ID: aws.ToString(v.VersionId), Current: current})
	}
	for _, m := range out.DeleteMarkers {
		page.Items = append(page.Items, bucket.Version{Key: decode(m.Key, out.EncodingType), ID: aws.ToString(m.VersionId), Marker: true})
	}
	page.More = aws.ToBool(out.IsTruncated)
	page.Next = bucket.Cursor{Token: decode(out.NextKeyMarker, out.EncodingType), Version: aws.ToString(out.NextVersionIdMarker)}
	return page, nil
}

// refusal translates an error of client c. If the answer names another region, later requests go
// there, as boto3's do: configurations written for the Python client often have none.
func (a *api) refusal(c *s3.Client, err error) error {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() < http.StatusMultipleChoices {
		return err
	}
	r := &bucket.Refusal{Status: answer.HTTPStatusCode()}
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		r.Code = e.ErrorCode()
	}
	region := answer.Response.Header.Get("X-Amz-Bucket-Region")
	if r.Status <= http.StatusBadRequest && smithyhttp.ValidHostLabel(region) && region != c.Options().Region {
		a.client.CompareAndSwap(c, s3.New(c.Options(), func(o *s3.Options) { o.Region = region }))
		r.Again = true
	}
	return r
}

// decode returns a listed key. Some services ignore the request to encode it.
func decode(key *string, encoding types.EncodingType) string {
	if plain, err := url.QueryUnescape(aws.ToString(key)); err == nil && encoding == types.EncodingTypeUrl {
		return plain
	}
	return aws.ToString(key)
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
