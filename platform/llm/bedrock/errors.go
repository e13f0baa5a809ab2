package bedrock

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A refusal is an error as Chat Completions reports it.
type refusal struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`

	status     int
	retryAfter string
}

func (r *refusal) Error() string { return r.Message }

func invalid(format string, args ...any) error {
	return &refusal{status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

// statuses are for the exceptions that can arrive within a stream, which have none of their own.
var statuses = map[string]int{
	"throttlingexception":         http.StatusTooManyRequests,
	"validationexception":         http.StatusBadRequest,
	"internalserverexception":     http.StatusInternalServerError,
	"serviceunavailableexception": http.StatusServiceUnavailable,
}

var tooLong = regexp.MustCompile(`(?i)(input|prompt) is too long`)

// asRefusal returns what Bedrock said in err, or nil if it said nothing.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	said, ok := errors.AsType[smithy.APIError](err)
	answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
	answered = answered && answer.HTTPStatusCode() >= http.StatusBadRequest
	if !ok && !answered {
		return nil
	}
	r := &refusal{status: http.StatusBadGateway}
	if answered { // perhaps by a gateway, in words that the SDK can't read
		r.status, r.retryAfter = answer.HTTPStatusCode(), answer.Response.Header.Get("Retry-After")
	}
	if ok {
		r.Message, r.Code = said.ErrorMessage(), said.ErrorCode()
		r.status = cmp.Or(statuses[strings.ToLower(r.Code)], r.status)
	}
	if tooLong.MatchString(r.Message) {
		r.Code = "context_length_exceeded" // on which agents compact the conversation
	}
	return r
}

// envelope returns the body of an error, or its chunk in a stream.
func (r refusal) envelope() any {
	r.Message = cmp.Or(r.Message, http.StatusText(r.status))
	switch {
	case r.status == http.StatusTooManyRequests:
		r.Type = "rate_limit_error"
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden:
		r.Type = "authentication_error"
	case r.status >= http.StatusInternalServerError:
		r.Type = "server_error"
	default:
		r.Type = "invalid_request_error"
	}
	return map[string]refusal{"error": r}
}

func (r *refusal) response() (*http.Response, error) {
	resp, err := respondJSON(r.status, r.envelope())
	if err == nil && r.retryAfter != "" {
		resp.Header.Set("Retry-After", r.retryAfter)
	}
	return resp, err
}

// overLimit matches Bedrock's words and Claude's own.
var overLimit = regexp.MustCompile(`(?:exceeds the model limit of|max_tokens: \d+ >) (\d+)`)

// outputLimit returns the length of the model's longest answer, if err refuses to give a longer one.
func outputLimit(err error) (int32, bool) {
	if err == nil {
		return 0, false
	}
	m := overLimit.FindStringSubmatch(err.Error())
	if m == nil {
		return 0, false
	}
	limit, err := strconv.ParseInt(m[1], 10, 32)
	return int32(limit), err == nil && limit > 0
}
