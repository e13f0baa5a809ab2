package translate

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// An object is JSON that we read, found in one pass. Its strings share memory with the whole document.
type object map[string]gjson.Result

func objectOf(value gjson.Result) object {
	o := object{}
	if value.IsObject() {
		value.ForEach(func(key, value gjson.Result) bool { o[key.Str] = value; return true })
	}
	return o
}

// own returns a string that does not keep the document alive.
func (o object) own(key string) string { return strings.Clone(o[key].Str) }

// has reports whether a member is there and is not null.
func (o object) has(key string) bool { return o[key].Type != gjson.Null }

// members are those of an object that we write.
type members map[string]any

// isObject leaves validation to encoding/json, which limits nesting.
func isObject(data []byte) bool { return startsObject(data) && json.Valid(data) }

func startsObject(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) }

// encode writes a value on one line.
func encode(value any) json.RawMessage {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // all raw JSON was validated when it was read
	}
	return buf.Bytes()[:buf.Len()-1]
}

// orNull makes null of an empty string.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
