package oss

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	algorithm = "OSS4-HMAC-SHA256"
	unsigned  = "UNSIGNED-PAYLOAD"
)

var authorization = regexp.MustCompile(`^` + algorithm + ` Credential=([^/]+)/([^,]+)(?:, ?AdditionalHeaders=([^,]+))?, ?Signature=([0-9a-f]{64})$`)

// authenticate accepts only V4 signatures, as a new bucket does.
func (s *Server) authenticate(r *http.Request) *refusal {
	m := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if m == nil {
		return &refusal{http.StatusForbidden, "AccessDenied"}
	}
	id, claimedScope, additional, signature := m[1], m[2], m[3], m[4]
	stamp := r.Header.Get("X-Oss-Date")
	when, err := time.Parse("20060102T150405Z", stamp)
	scope := when.Format("20060102") + "/" + s.Region + "/oss/aliyun_v4_request"
	switch {
	case err != nil, claimedScope != scope, r.Header.Get("X-Oss-Content-Sha256") != unsigned:
		return &refusal{http.StatusBadRequest, "InvalidArgument"}
	case time.Since(when).Abs() > 15*time.Minute:
		return &refusal{http.StatusForbidden, "RequestTimeTooSkewed"}
	case id != s.AccessKeyID:
		return &refusal{http.StatusForbidden, "InvalidAccessKeyId"}
	}
	key := []byte("aliyun_v4" + s.SecretAccessKey)
	for part := range strings.SplitSeq(scope, "/") {
		key = sign(key, part)
	}
	text := fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, stamp, scope, sha256.Sum256([]byte(canonical(r, additional))))
	if signature != fmt.Sprintf("%x", sign(key, text)) {
		return &refusal{http.StatusForbidden, "SignatureDoesNotMatch"}
	}
	return nil
}

func canonical(r *http.Request, additional string) string {
	var params, headers []string
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		params = append(params, strings.TrimSuffix(escape(name)+"="+escape(query.Get(name)), "="))
	}
	values := map[string]string{"host": r.Host}
	for name := range r.Header {
		values[strings.ToLower(name)] = strings.TrimSpace(r.Header.Get(name))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(name, "x-oss-") || slices.Contains(strings.Split("content-type;content-md5;"+additional, ";"), name) {
			headers = append(headers, name+":"+values[name]+"\n")
		}
	}
	resource := strings.ReplaceAll(escape(r.URL.Path), "%2F", "/")
	return strings.Join([]string{r.Method, resource, strings.Join(params, "&"), strings.Join(headers, ""), additional, unsigned}, "\n")
}

// escape percent-encodes all but letters, digits and "-._~".
func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
