package python

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A Value is nil, a bool, an Int, a float64, a string, a List or a *Dict.
type Value any

// An Int is a whole number of any size, in decimal.
type Int string

// A List is a JSON array.
type List []Value

// A Dict is a JSON object, which remembers the order of its keys.
type Dict struct {
	keys   []string
	values map[string]Value
}

// set keeps a repeated key's first place and its last value.
func (d *Dict) set(key string, v Value) {
	if d.values == nil {
		d.values = map[string]Value{}
	}
	if _, ok := d.values[key]; !ok {
		d.keys = append(d.keys, key)
	}
	d.values[key] = v
}

// Truth is bool(v).
func Truth(v Value) bool {
	switch v := v.(type) {
	case bool:
		return v
	case Int:
		return v != "0"
	case float64:
		return v != 0
	case string:
		return v != ""
	case List:
		return len(v) > 0
	case *Dict:
		return len(v.keys) > 0
	}
	return false
}

// Item is v[key]. It reports false where Python raises.
func Item(v, key Value) (Value, bool) {
	switch v := v.(type) {
	case *Dict:
		if name, ok := key.(string); ok {
			item, ok := v.values[name]
			return item, ok
		}
	case List:
		if i, ok := index(key, len(v)); ok {
			return v[i], true
		}
	case string:
		all := points(v)
		if i, ok := index(key, len(all)); ok {
			return string(appendPoint(nil, all[i])), true
		}
	}
	return nil, false
}

func index(key Value, length int) (i int, ok bool) {
	switch key := key.(type) {
	case bool:
		if key {
			i = 1
		}
	case Int:
		i, _ = strconv.Atoi(string(key)) // too large a number becomes the largest
	default:
		return 0, false
	}
	if i < 0 {
		i += length
	}
	return i, 0 <= i && i < length
}

// Str is str(v).
func Str(v Value) string {
	if text, ok := v.(string); ok {
		return text
	}
	return Repr(v)
}

// Repr is repr(v).
func Repr(v Value) string { return string(appendRepr(nil, v)) }

func appendRepr(b []byte, v Value) []byte {
	switch v := v.(type) {
	case bool:
		if v {
			return append(b, "True"...)
		}
		return append(b, "False"...)
	case Int:
		return append(b, v...)
	case float64:
		return append(b, formatFloat(v)...)
	case string:
		return appendQuoted(b, v)
	case List:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendRepr(b, item)
		}
		return append(b, ']')
	case *Dict:
		b = append(b, '{')
		for i, key := range v.keys {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendRepr(append(appendQuoted(b, key), ": "...), v.values[key])
		}
		return append(b, '}')
	}
	return append(b, "None"...)
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func appendQuoted(b []byte, text string) []byte {
	quote := byte('\'')
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	b = append(b, quote)
	for _, r := range points(text) {
		switch short := strings.IndexRune("\t\n\r", r); {
		case r == rune(quote) || r == '\\':
			b = append(b, '\\', byte(r))
		case short >= 0:
			b = append(b, '\\', "tnr"[short])
		case unicode.IsPrint(r):
			b = appendPoint(b, r)
		case r <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, r)
		case r <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = fmt.Appendf(b, `\U%08x`, r)
		}
	}
	return append(b, quote)
}
