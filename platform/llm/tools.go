package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Bounds on a Chat, whose every call pays for all that came before.
const (
	mostCalls   = 60
	longestChat = 400_000 // bytes
	mostTokens  = 500_000 // in all, so that one which is stuck leaves most of a day's budget
)

// ErrStop ends the work, if a tool's error wraps it. The model is told of any other error, and goes on.
var ErrStop = errors.New("the model was stopped")

// Tool is something that a model can do.
type Tool struct {
	name, purpose string
	schema        map[string]any
	run           func(arguments string) (string, error)
}

// NewTool returns a tool that takes a T, whose `jsonschema` tags tell the model what each field is for.
func NewTool[T any](name, purpose string, run func(T) (string, error)) Tool {
	schema := map[string]any{"properties": map[string]any{}} // which some servers require
	_ = json.Unmarshal(must(json.Marshal(must(jsonschema.For[T](nil)))), &schema)
	return Tool{name, purpose, schema, func(arguments string) (string, error) {
		var in T
		if err := json.Unmarshal([]byte(arguments), &in); err != nil && strings.TrimSpace(arguments) != "" {
			return "", fmt.Errorf("the arguments can't be read: %w", err)
		}
		return run(in)
	}}
}

// toolCall is a model's request, and then its result.
type toolCall struct{ id, name, arguments, result string }

// Chat is a model at work with tools. One goroutine uses it.
type Chat struct {
	client *Client
	request
	calls, tokens int
}

// Chat begins one, without calling the model.
func (c *Client) Chat(name, instructions string, tools ...Tool) *Chat {
	return &Chat{client: c, request: request{Question: Question{Name: name, Instructions: instructions}, tools: tools}}
}

// Say gives the model a message, and runs its tools until it answers in prose.
func (c *Chat) Say(ctx context.Context, message string) (string, error) {
	if c.Material == "" {
		c.Material = message
	} else {
		c.history = append(c.history, raw(turn{"user", message}))
	}
	for ; c.calls < mostCalls && c.size() < longestChat && c.tokens < mostTokens; c.calls++ {
		out, err := c.client.complete(ctx, c.request)
		if c.tokens += out.tokens; err != nil {
			return "", err
		} else if out.refused {
			return "", fmt.Errorf("%w: it has refused to go on", ErrUnusable)
		} else if out.cut { // a call may lack its end, and a server would refuse that in the history
			c.history = append(c.history, raw(turn{"user", "Your reply was too long, and was dropped. Take smaller steps."}))
			continue
		}
		if out.text != "" || len(out.calls) > 0 {
			c.history = append(c.history, out.said...)
		}
		if len(out.calls) == 0 {
			c.calls++
			return withoutThinking(out.text), nil
		}
		for i := range out.calls {
			if err := c.answer(&out.calls[i]); err != nil {
				return "", err
			}
		}
		c.history = append(c.history, results(c.client.provider.Mode, out.calls)...)
	}
	return "", fmt.Errorf("%w: it had not finished after %d calls and %d tokens", ErrUnusable, c.calls, c.tokens)
}

func (c *Chat) answer(call *toolCall) (err error) {
	if i := slices.IndexFunc(c.tools, func(t Tool) bool { return t.name == call.name }); i < 0 {
		err = fmt.Errorf("there is no tool %q", call.name)
	} else if call.result, err = c.tools[i].run(call.arguments); errors.Is(err, ErrStop) {
		return err
	}
	if err != nil {
		call.result = "Error: " + err.Error()
	}
	return nil
}

type object = map[string]any

func raw(v any) json.RawMessage { return must(json.Marshal(v)) }

// results words some calls' results for a protocol.
func results(protocol string, calls []toolCall) (said []json.RawMessage) {
	for _, call := range calls {
		said = append(said, raw(map[string]object{
			chat:      {"role": "tool", "tool_call_id": call.id, "content": call.result},
			responses: {"type": "function_call_output", "call_id": call.id, "output": call.result},
			messages:  {"type": "tool_result", "tool_use_id": call.id, "content": call.result},
		}[protocol]))
	}
	if protocol == messages {
		return []json.RawMessage{raw(object{"role": "user", "content": said})}
	}
	return said
}
