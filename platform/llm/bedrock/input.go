package bedrock

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

// claudeTokens bounds Claude's answer when the client does not, since Bedrock's own bound cuts a long edit short.
const claudeTokens = 32_000

// input restates a request for Converse. It notes in names each tool that it had to rename.
func input(req *request, m model, names toolNames) *bedrockruntime.ConverseInput {
	in := &bedrockruntime.ConverseInput{ModelId: &m.id, ToolConfig: toolConfig(req, names), InferenceConfig: inference(req, m)}
	c := conversation{model: m, names: names, hasTools: in.ToolConfig != nil}
	in.System, in.Messages = c.convert(req.Messages)
	if text := formatInstruction(req); text != "" {
		in.System = append(in.System, &types.SystemContentBlockMemberText{Value: text})
	}
	if m.claude >= claudeThinks {
		think(in, req, m)
		if in.ToolConfig != nil {
			cache(in)
		}
	}
	return in
}

func inference(req *request, m model) *types.InferenceConfiguration {
	c := &types.InferenceConfiguration{
		StopSequences: slices.DeleteFunc(slices.Clone(req.Stop), blank),
		TopP:          req.TopP,
	}
	tokens := cmp.Or(req.MaxCompletionTokens, req.MaxTokens)
	if tokens < 1 && m.claude > 0 {
		tokens = claudeTokens
	}
	if tokens >= 1 {
		c.MaxTokens = new(int32(min(tokens, float64(m.limit))))
	}
	if req.Temperature != nil {
		c.Temperature = new(min(*req.Temperature, 1)) // OpenAI's scale goes to 2
		if m.claude > 0 {
			c.TopP = nil // Claude takes one or the other
		}
	}
	if m.claude >= claudeNoSampling {
		c.Temperature, c.TopP = nil, nil
	}
	return c
}

// formatInstruction asks for JSON in words. Converse can enforce a schema only for some models and some schemas.
func formatInstruction(req *request) string {
	const onlyJSON = "Answer with one JSON object and nothing else: no prose and no code fence."
	switch req.ResponseFormat.Type {
	case "json_object":
		return onlyJSON
	case "json_schema":
		return onlyJSON + " It must match this JSON Schema: " + string(req.ResponseFormat.JSONSchema.Schema)
	}
	return ""
}

// cache marks the prompt for reuse. Servers of Chat Completions cache unasked, and an agent repeats all of it each turn.
func cache(in *bedrockruntime.ConverseInput) {
	point := types.CachePointBlock{Type: types.CachePointTypeDefault}
	if len(in.System) > 0 {
		in.System = append(in.System, &types.SystemContentBlockMemberCachePoint{Value: point})
	}
	last := &in.Messages[len(in.Messages)-1]
	last.Content = append(last.Content, &types.ContentBlockMemberCachePoint{Value: point})
}
