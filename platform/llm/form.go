package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

const (
	mostRepairs   = 2
	longestEchoed = 8000 // characters of a bad answer that the model is shown again
)

// ErrUnusable means that the model answered, and that no repair made the answer fit.
var ErrUnusable = errors.New("the model gave no usable answer")

// Choice lists the values of a string type.
type Choice struct {
	typ    reflect.Type
	values []any
}

// OneOf tells a Form the values that its fields of type E may have.
func OneOf[E ~string](values ...E) Choice {
	c := Choice{typ: reflect.TypeFor[E]()}
	for _, v := range values {
		c.values = append(c.values, string(v))
	}
	return c
}

// Form asks for an answer of type T, whose `jsonschema` tags tell the model what each field is for.
type Form[T any] struct{ shape func() shape }

type shape struct {
	text    string
	schema  map[string]any
	lenient *jsonschema.Resolved // takes fields that were not asked for
}

// NewForm returns the form for T, which must be a struct of strings, booleans, lists and such structs.
func NewForm[T any](choices ...Choice) Form[T] {
	return Form[T]{sync.OnceValue(func() (s shape) {
		opts := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{}}
		for _, c := range choices {
			opts.TypeSchemas[c.typ] = &jsonschema.Schema{Type: "string", Enum: c.values}
		}
		schema := must(jsonschema.For[T](opts))
		lenient := schema.CloneSchemas()
		walk(lenient, func(s *jsonschema.Schema) { s.AdditionalProperties = nil })
		walk(schema, func(s *jsonschema.Schema) {
			if s.Items != nil { // some servers refuse a list of types, as in "null or array"
				s.Type, s.Types = "array", nil
			}
		})
		text := must(json.Marshal(schema))
		s.text, s.lenient, s.schema = string(text), must(lenient.Resolve(nil)), map[string]any{}
		// The fields keep their order, so that a model gives its reasons before its verdict.
		for key, value := range gjson.ParseBytes(text).Map() {
			s.schema[key] = json.RawMessage(value.Raw)
		}
		return s
	})}
}

// must is for errors that only a type in this program can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s != nil {
		visit(s)
		walk(s.Items, visit)
		for _, property := range s.Properties {
			walk(property, visit)
		}
	}
}

// Ask returns the model's answer. One that is malformed, or that check objects to, is sent back with the reason, twice at most.
func (f Form[T]) Ask(ctx context.Context, c *Client, q Question, check func(*T) error) (T, error) {
	s := f.shape()
	q.Instructions += "\n\nAnswer with one JSON object and nothing else. Its schema:\n" + s.text
	for r := (request{Question: q, schema: s.schema}); ; {
		var answer, none T
		out, err := c.complete(ctx, r)
		if err != nil {
			return none, err
		}
		if err = s.decode(out, &answer); err == nil && check != nil {
			err = check(&answer)
		}
		if err == nil {
			return answer, nil
		}
		if len(r.repairs) == mostRepairs {
			return none, fmt.Errorf("%w in %d tries: %s", ErrUnusable, mostRepairs+1, c.provider.quote(err.Error()))
		}
		r.repairs = append(r.repairs, repair{
			answer:    fmt.Sprintf("%.*s", longestEchoed, cmp.Or(withoutThinking(out.text), "(nothing)")),
			objection: fmt.Sprintf("That can't be used: %.1000s\nSend the whole JSON object again, corrected.", err),
		})
	}
}

// decode reads the first object of a reply, whatever prose or fence is around it.
func (s shape) decode(out reply, answer any) error {
	text := withoutThinking(out.text)
	var object json.RawMessage
	err := errors.New("it has no JSON object")
	if start := strings.IndexByte(text, '{'); start >= 0 {
		err = json.NewDecoder(strings.NewReader(text[start:])).Decode(&object)
	}
	if err != nil && out.cut {
		return errors.New("it was cut off, so it must be shorter")
	} else if err != nil {
		return fmt.Errorf("it is not valid JSON: %w", err)
	}
	var loose any
	_ = json.Unmarshal(object, &loose) // the decoder has found it valid
	if err := s.lenient.Validate(loose); err != nil {
		return err
	}
	return json.Unmarshal(object, answer)
}

// withoutThinking drops the reasoning that some servers leave at the start of a reply.
func withoutThinking(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}
