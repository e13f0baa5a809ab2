package python

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	maxDepth  = 500  // Python's own limit depends on its version, and is higher
	maxDigits = 4300 // Python refuses to read a longer whole number
)

// Loads is json.loads. Unlike encoding/json it takes NaN and Infinity, and keeps
// the order of keys and halves of surrogate pairs. An error names the line.
func Loads(text string) (Value, error) {
	r := reader{text}
	v, err := r.value(0)
	if r.skipSpace(); err == nil && r.rest != "" {
		err = errors.New("there is more after the value")
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:len(text)-len(r.rest)], "\n"), err)
	}
	return v, nil
}

type reader struct{ rest string }

func (r *reader) skipSpace() { r.rest = strings.TrimLeft(r.rest, " \t\n\r") }

// take passes over a token if it comes next.
func (r *reader) take(token string) (ok bool) {
	r.skipSpace()
	r.rest, ok = strings.CutPrefix(r.rest, token)
	return ok
}

func (r *reader) value(depth int) (Value, error) {
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	case r.take(`"`):
		return r.text()
	case r.take("["):
		var list List
		err := r.items("]", func() error {
			v, err := r.value(depth + 1)
			list = append(list, v)
			return err
		})
		return list, err
	case r.take("{"):
		dict := &Dict{}
		return dict, r.items("}", func() error { return r.member(dict, depth+1) })
	case r.take("null"):
		return nil, nil
	case r.take("true"):
		return true, nil
	case r.take("false"):
		return false, nil
	case r.take("NaN"):
		return math.NaN(), nil
	case r.take("Infinity"):
		return math.Inf(1), nil
	case r.take("-Infinity"):
		return math.Inf(-1), nil
	}
	return r.number()
}

func (r *reader) items(end string, item func() error) error {
	for first := true; !r.take(end); first = false {
		if !first && !r.take(",") {
			return fmt.Errorf("expected a comma or %s", end)
		}
		if err := item(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) member(dict *Dict, depth int) error {
	if !r.take(`"`) {
		return errors.New("expected a key in double quotes")
	}
	key, err := r.text()
	if err != nil {
		return err
	}
	if !r.take(":") {
		return errors.New("expected a colon")
	}
	v, err := r.value(depth)
	dict.set(key, v)
	return err
}

func (r *reader) number() (Value, error) {
	rest := strings.TrimLeft(r.rest, "+-.0123456789eE")
	token := r.rest[:len(r.rest)-len(rest)]
	if !json.Valid([]byte(token)) {
		return nil, errors.New("expected a value")
	}
	r.rest = rest
	switch {
	case strings.ContainsAny(token, ".eE"):
		f, _ := strconv.ParseFloat(token, 64) // too large is infinite, in Python too
		return f, nil
	case len(strings.TrimPrefix(token, "-")) > maxDigits:
		return nil, fmt.Errorf("a number has more than %d digits", maxDigits)
	case token == "-0":
		return Int("0"), nil
	}
	return Int(token), nil
}

// text reads a string whose opening quote has been taken.
func (r *reader) text() (string, error) {
	var text []byte
	for r.rest != "" && r.rest[0] >= ' ' {
		switch c := r.rest[0]; c {
		case '"':
			r.rest = r.rest[1:]
			return string(text), nil
		case '\\':
			point, ok := r.escape()
			if !ok {
				return "", errors.New("a string has an unknown escape")
			}
			text = appendPoint(text, point)
		default:
			text, r.rest = append(text, c), r.rest[1:]
		}
	}
	return "", errors.New("a string is not closed, or has a control character")
}

func (r *reader) escape() (rune, bool) {
	if point, ok := hexEscape(r.rest); ok {
		r.rest = r.rest[6:]
		low, _ := hexEscape(r.rest)
		if pair := utf16.DecodeRune(point, low); pair != unicode.ReplacementChar {
			point, r.rest = pair, r.rest[6:]
		}
		return point, true
	}
	if len(r.rest) >= 2 {
		if i := strings.IndexByte(`"\/bfnrt`, r.rest[1]); i >= 0 {
			r.rest = r.rest[2:]
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	return 0, false
}

func hexEscape(text string) (rune, bool) {
	if len(text) < 6 || text[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(n), err == nil
}
