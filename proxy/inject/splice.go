package inject

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"skillclaw/proxy/wire"
)

// Into returns the pieces of a request's body with the text among its instructions, or nil if it has no place for it.
// Every byte of the body is kept, but for a null in that place.
func (in *Injection) Into(protocol wire.Protocol, body []byte) [][]byte {
	switch protocol {
	case wire.Messages:
		if system := gjson.GetBytes(body, "system"); system.Exists() {
			return in.after(body, system)
		}
		return insert(body, bytes.IndexByte(body, '{')+1, `"system":`, in.quoted, ",")
	case wire.Responses:
		return in.intoInput(body)
	}
	first := gjson.GetBytes(body, "messages.0")
	if role := first.Get("role").Str; role == "system" || role == "developer" { // many servers take only one
		return in.after(body, first.Get("content"))
	}
	return insert(body, first.Index, `{"role":"system","content":`, in.quoted, "},")
}

// intoInput makes the text the first item, which unlike instructions a server keeps for previous_response_id.
func (in *Injection) intoInput(body []byte) [][]byte {
	const item = `{"type":"message","role":"developer","content":`
	if first := gjson.GetBytes(body, "input.0"); first.Exists() {
		return insert(body, first.Index, item, in.quoted, "},")
	}
	input := gjson.GetBytes(body, "input")
	if input.Type != gjson.String {
		return nil
	}
	end := input.Index + len(input.Raw)
	return append(insert(body[:end], input.Index, "["+item, in.quoted, `},{"type":"message","role":"user","content":`), []byte("}]"), body[end:])
}

// after adds the text to content that is a string or a list of blocks.
func (in *Injection) after(body []byte, content gjson.Result) [][]byte {
	last := content.Index + len(content.Raw) - 1
	switch {
	case content.Index == 0:
	case content.Type == gjson.String:
		return insert(body, last, `\n\n`, in.quoted[1:len(in.quoted)-1], "")
	case content.IsArray() && content.Get("0").Exists():
		return insert(body, last, `,{"type":"text","text":`, in.quoted, "}")
	case content.IsArray():
		return insert(body, last, `{"type":"text","text":`, in.quoted, "}")
	case content.Type == gjson.Null:
		return [][]byte{body[:content.Index], in.quoted, body[last+1:]}
	}
	return nil
}

// insert takes 0 for a place that was not found.
func insert(body []byte, at int, before string, text []byte, after string) [][]byte {
	if at == 0 {
		return nil
	}
	return [][]byte{body[:at], slices.Concat([]byte(before), text, []byte(after)), body[at:]}
}
