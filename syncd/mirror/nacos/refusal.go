package nacos

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// codeAbsent is the error code for a skill or version that is not there.
const codeAbsent = 20004

// refusal is an error reply from Nacos.
type refusal struct {
	route   string
	status  int
	code    int // from the envelope, if there was one
	message string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("Nacos answered %d to %s: %s", r.status, r.route, r.message)
}

// refused reports whether err is a refusal with one of the statuses.
func refused(err error, statuses ...int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, r.status)
}

// lacksRoute reports whether err says that the server has no such route, rather than no such skill.
func lacksRoute(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code != codeAbsent && refused(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusNotImplemented)
}

// refusal quotes an error reply, less any secret that it echoes.
func (c *client) refusal(req request, status int, reply []byte, token string) error {
	var body struct {
		Code          int
		Message, Data string
	}
	_ = json.Unmarshal(reply, &body) // a gateway's reply is not JSON, and its status says enough
	message := cmp.Or(body.Data, body.Message, http.StatusText(status))
	for _, secret := range []string{token, c.opts.Password, url.QueryEscape(c.opts.Password)} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[redacted]")
		}
	}
	return &refusal{req.route(), status, body.Code, fmt.Sprintf("%.300s", strings.Join(strings.FieldsFunc(message, unicode.IsControl), " "))}
}
