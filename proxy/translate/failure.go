package translate

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A failure is an error for the client, in no protocol yet.
type failure struct {
	status            int
	message           string
	kind, code, param string // in OpenAI's terms; any may be empty
}

const overflowCode = "context_length_exceeded"

func invalid(format string, args ...any) *failure {
	return &failure{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

// broken reports an answer that can't be used.
func broken(format string, args ...any) *failure {
	return &failure{status: http.StatusBadGateway, message: "the upstream " + fmt.Sprintf(format, args...)}
}

// overflow matches the ways in which servers say that the conversation does not fit.
var overflow = regexp.MustCompile(`(?i)context[ _](length|window|size)|(prompt|input)( is)? too long|` +
	`maximum (prompt|model) length|exceeded model token limit|range of input length|prompt exceeds max length|` +
	`input token count.*exceeds|input tokens exceed|reduce the length of the messages`)

// readFailure reads an error body. The status is 0 if the error came under a 200.
func readFailure(status int, body []byte) *failure {
	var o object
	if isObject(body) {
		o = objectOf(gjson.ParseBytes(body))
	}
	if o["error"].IsObject() {
		o = objectOf(o["error"])
	}
	f := &failure{status: status, kind: o["type"].Str, code: o["code"].String(), param: o["param"].Str}
	f.message = cmp.Or(o["message"].String(), o["error"].Str, o["detail"].String(),
		strings.TrimSpace(string(body)), http.StatusText(status))
	if cause := o["metadata"].Get("raw").Str; cause != "" { // OpenRouter's own message says only that there is one
		f.message += ": " + cause
	}
	if status < http.StatusBadRequest {
		f.status = f.impliedStatus(int(o["code"].Int()))
	}
	switch f.status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusTooManyRequests:
	default:
		if f.code == overflowCode || overflow.MatchString(f.message) {
			f.status, f.code = http.StatusBadRequest, overflowCode
		}
	}
	return f
}

func (f *failure) impliedStatus(code int) int {
	switch names := f.kind + " " + f.code; {
	case code >= 400 && code < 600:
		return code
	case strings.Contains(names, "rate_limit"):
		return http.StatusTooManyRequests
	case strings.Contains(names, "invalid_request"):
		return http.StatusBadRequest
	}
	return http.StatusBadGateway
}

func (f *failure) forMessages() members {
	kind, message := "api_error", f.message
	switch f.status {
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusPaymentRequired:
		kind = "billing_error"
	case http.StatusForbidden:
		kind = "permission_error"
	case http.StatusNotFound:
		kind = "not_found_error"
	case http.StatusRequestEntityTooLarge:
		kind = "request_too_large"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case http.StatusServiceUnavailable, 529:
		kind = "overloaded_error"
	default:
		if f.status < http.StatusInternalServerError {
			kind = "invalid_request_error"
		}
	}
	const tooLong = "prompt is too long" // Claude Code compacts on these words
	if f.code == overflowCode && !strings.HasPrefix(message, tooLong) {
		message = tooLong + ": " + message
	}
	return members{"type": "error", "error": members{"type": kind, "message": message}}
}

func (f *failure) forResponses() members {
	kind := "invalid_request_error"
	if f.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return members{"error": members{
		"type": cmp.Or(f.kind, kind), "code": orNull(f.code), "param": orNull(f.param), "message": f.message,
	}}
}

// streamCode is the code of a failed response, by which Codex decides whether to try again.
func (f *failure) streamCode() string {
	switch {
	case f.code == overflowCode || f.code == "insufficient_quota":
		return f.code
	case f.status == http.StatusTooManyRequests:
		return "rate_limit_exceeded"
	case f.status == http.StatusBadRequest:
		return "invalid_prompt"
	}
	return "server_error"
}
