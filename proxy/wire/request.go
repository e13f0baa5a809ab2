package wire

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Request is a request for a completion. Agents resend the whole conversation
// each time, so it is only split here, and an element is read when it is asked for.
//
// The body must not change while the Request is in use. Nothing that a method returns shares its memory.
type Request struct {
	Protocol Protocol
	body     string
	fields   fields
	elements []gjson.Result
	read     [][]Message
}

// ParseRequest splits a body. It returns nil if that holds no conversation.
func (p Protocol) ParseRequest(body []byte) *Request {
	r := &Request{Protocol: p, body: unsafe.String(unsafe.SliceData(body), len(body))}
	r.fields = fieldsOf(gjson.Parse(r.body))
	conversation := r.fields["messages"]
	if p == Responses {
		conversation = r.fields["input"]
	}
	if !conversation.IsArray() && conversation.Type != gjson.String {
		return nil
	}
	r.elements = append(r.elements, either(r.fields["system"], r.fields["instructions"]))
	conversation.ForEach(func(_, element gjson.Result) bool { r.elements = append(r.elements, element); return true })
	r.read = make([][]Message, len(r.elements))
	return r
}

// Len is the number of elements. The first is what the request has for instructions outside its conversation.
func (r *Request) Len() int { return len(r.elements) }

// At returns the messages of an element.
func (r *Request) At(i int) []Message {
	if r.read[i] != nil {
		return r.read[i]
	}
	switch element := gjson.Parse(strings.Clone(r.elements[i].Raw)); {
	case i == 0:
		r.read[i] = []Message{{Role: System, Text: texts(element)}}
	case element.Type == gjson.String:
		r.read[i] = []Message{{Role: User, Text: texts(element)}}
	default:
		r.read[i] = r.Protocol.Read(element)
	}
	return r.read[i]
}

// Field returns a member of the request.
func (r *Request) Field(name string) gjson.Result {
	return gjson.Parse(strings.Clone(r.fields[name].Raw))
}

// HasTools reports whether the request offers the model any tool, outside its conversation.
func (r *Request) HasTools() bool { return strings.Contains(r.fields["tools"].Raw, "{") }

// LastType is the type of the last element, for those that are no message.
func (r *Request) LastType() string {
	if r.Protocol != Responses {
		return ""
	}
	return strings.Clone(r.elements[len(r.elements)-1].Get("type").Str)
}
