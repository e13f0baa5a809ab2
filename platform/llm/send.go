package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	api "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"
)

// request is a Question on its way.
type request struct {
	Question
	repairs []repair
	schema  map[string]any // of the answer; nil for prose
	dropped int32          // of the optional parameters

	tools   []Tool
	history []json.RawMessage // of a Chat, in the server's protocol
}

// What a request may leave out. Reasoning models refuse a temperature and the old name of the limit, and many servers a schema.
const (
	tuning = iota + 1
	andSchema
)

// repair is an answer that would not do, and what the model is told of it.
type repair struct{ answer, objection string }

// turn is a message after the instructions.
type turn struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func (r request) turns() []turn {
	turns := []turn{{"user", r.Material}}
	for _, earlier := range r.repairs {
		turns = append(turns, turn{"assistant", earlier.answer}, turn{"user", earlier.objection})
	}
	return turns
}

func (r request) size() int {
	size := len(r.Instructions)
	for _, t := range r.turns() {
		size += len(t.Content)
	}
	for _, said := range r.history {
		size += len(said)
	}
	return size
}

type reply struct {
	text   string
	cut    bool // at the limit on its length
	tokens int  // both ways; 0 if the server does not say
	status int  // of a refusal

	refused bool
	calls   []toolCall
	said    []json.RawMessage // as it came, since models that reason want their thoughts and signatures back
}

// failed is the error of a server that has said 200, and then not answered.
func failed(body string) error {
	return errors.New(cmp.Or(gjson.Get(body, "[error.message,choices.0.error.message,message].0").Str, "its answer has no reply"))
}

var senders = map[string]func(context.Context, *Client, request, option.RequestOption) (reply, error){
	chat: sendChat, responses: sendResponses, messages: sendMessages,
}

func sendChat(ctx context.Context, c *Client, r request, opt option.RequestOption) (reply, error) {
	params := openai.ChatCompletionNewParams{Model: c.provider.Model, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(r.Instructions)}}
	for _, t := range r.turns() {
		message := openai.UserMessage(t.Content)
		if t.Role == "assistant" {
			message = openai.AssistantMessage(t.Content)
		}
		params.Messages = append(params.Messages, message)
	}
	for _, said := range r.history {
		params.Messages = append(params.Messages, param.Override[openai.ChatCompletionMessageParamUnion](said))
	}
	for _, t := range r.tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{Name: t.name, Description: openai.String(t.purpose), Parameters: t.schema}))
	}
	if r.dropped < tuning {
		params.MaxTokens, params.Temperature = openai.Int(int64(c.opts.MaxTokens)), openai.Float(c.opts.Temperature)
	}
	if r.dropped < andSchema && r.schema != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: r.Name, Schema: r.schema, Strict: openai.Bool(true)},
		}
	}
	service := openai.NewChatCompletionService(c.sdk...)
	res, err := service.New(ctx, params, opt)
	if err != nil {
		return reply{}, err
	} else if len(res.Choices) == 0 || res.Choices[0].FinishReason == "error" {
		return reply{}, failed(res.RawJSON())
	}
	message := res.Choices[0].Message
	out := reply{text: message.Content, cut: res.Choices[0].FinishReason == "length", tokens: int(res.Usage.PromptTokens + res.Usage.CompletionTokens)}
	out.said, out.refused = []json.RawMessage{[]byte(message.RawJSON())}, res.Choices[0].FinishReason == "content_filter" || message.Refusal != ""
	for _, call := range message.ToolCalls {
		out.calls = append(out.calls, toolCall{id: call.ID, name: call.Function.Name, arguments: call.Function.Arguments})
	}
	return out, nil
}

func sendResponses(ctx context.Context, c *Client, r request, opt option.RequestOption) (reply, error) {
	params := api.ResponseNewParams{Model: c.provider.Model, Instructions: openai.String(r.Instructions), Store: openai.Bool(false)}
	for _, t := range r.turns() {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, api.ResponseInputItemParamOfMessage(t.Content, api.EasyInputMessageRole(t.Role)))
	}
	for _, said := range r.history {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, param.Override[api.ResponseInputItemUnionParam](said))
	}
	for _, t := range r.tools {
		tool := api.FunctionToolParam{Name: t.name, Description: openai.String(t.purpose), Parameters: t.schema, Strict: openai.Bool(false)}
		params.Tools = append(params.Tools, api.ToolUnionParam{OfFunction: &tool})
	}
	if r.tools != nil && r.dropped < andSchema { // nothing is stored, so reasoning can only be sent back in this form
		params.Include = []api.ResponseIncludable{api.ResponseIncludableReasoningEncryptedContent}
	}
	if r.dropped < tuning {
		params.MaxOutputTokens, params.Temperature = openai.Int(int64(c.opts.MaxTokens)), openai.Float(c.opts.Temperature)
	}
	if r.dropped < andSchema && r.schema != nil {
		params.Text.Format.OfJSONSchema = &api.ResponseFormatTextJSONSchemaConfigParam{Name: r.Name, Schema: r.schema, Strict: openai.Bool(true)}
	}
	service := api.NewResponseService(c.sdk...)
	res, err := service.New(ctx, params, opt)
	if err != nil {
		return reply{}, err
	} else if res.Status == api.ResponseStatusFailed || res.Output == nil && !res.JSON.Status.Valid() {
		return reply{}, failed(res.RawJSON())
	}
	out := reply{text: res.OutputText(), cut: res.Status == api.ResponseStatusIncomplete, tokens: int(res.Usage.InputTokens + res.Usage.OutputTokens)}
	for _, item := range res.Output {
		out.refused = out.refused || gjson.Get(item.RawJSON(), "content.0.type").Str == "refusal"
		if out.said = append(out.said, []byte(item.RawJSON())); item.Type == "function_call" {
			call := item.AsFunctionCall()
			out.calls = append(out.calls, toolCall{id: call.CallID, name: call.Name, arguments: call.Arguments})
		}
	}
	return out, nil
}

// leastLimit is a length of reply that every Messages server takes. The protocol requires one.
const leastLimit = 4096

// sendMessages gives the schema in the instructions alone, since few Messages servers take one.
func sendMessages(ctx context.Context, c *Client, r request, opt option.RequestOption) (reply, error) {
	params := struct {
		Model       string   `json:"model"`
		System      string   `json:"system"`
		Messages    []any    `json:"messages"`
		Tools       []object `json:"tools,omitempty"`
		MaxTokens   int      `json:"max_tokens"`
		Temperature *float64 `json:"temperature,omitempty"`
	}{Model: c.provider.Model, System: r.Instructions, MaxTokens: c.opts.MaxTokens, Temperature: &c.opts.Temperature}
	for _, t := range r.turns() {
		params.Messages = append(params.Messages, t)
	}
	for _, said := range r.history {
		params.Messages = append(params.Messages, said)
	}
	for _, t := range r.tools {
		params.Tools = append(params.Tools, object{"name": t.name, "description": t.purpose, "input_schema": t.schema})
	}
	if r.dropped >= tuning {
		params.MaxTokens, params.Temperature = min(params.MaxTokens, leastLimit), nil
	}
	var res struct {
		Content, Error json.RawMessage
		Stop           string `json:"stop_reason"`
		Usage          struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		}
	}
	client := openai.Client{Options: c.sdk}
	err := client.Post(ctx, "messages", params, &res, opt)
	if err == nil && res.Content == nil {
		err = failed(string(res.Error))
	}
	out := reply{refused: res.Stop == "refusal", cut: res.Stop == "max_tokens", tokens: res.Usage.Input + res.Usage.Output, said: []json.RawMessage{raw(object{"role": "assistant", "content": res.Content})}}
	for _, block := range gjson.ParseBytes(res.Content).Array() {
		if out.text += block.Get("text").Str; block.Get("type").Str == "tool_use" {
			out.calls = append(out.calls, toolCall{id: block.Get("id").Str, name: block.Get("name").Str, arguments: block.Get("input").Raw})
		}
	}
	return out, err
}
