package bedrock

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

const leastBudget = 1024 // that Claude takes

// efforts has, for each of OpenAI's efforts, the nearest that every adaptive Claude knows, and a budget for the older.
var efforts = map[string]struct {
	adaptive string
	budget   int32
}{
	"minimal": {"low", leastBudget},
	"low":     {"low", 2048},
	"medium":  {"medium", 8192},
	"high":    {"high", 16384},
	"xhigh":   {"high", 32768},
	"max":     {"high", 32768},
}

// think has Claude reason, if the client asked for that and Claude would not refuse.
func think(in *bedrockruntime.ConverseInput, req *request, m model) {
	name := cmp.Or(req.ReasoningEffort, req.Reasoning.Effort)
	if req.Reasoning.Enabled || req.Reasoning.MaxTokens > 0 {
		name = cmp.Or(name, "medium")
	}
	effort, asked := efforts[name]
	if !asked || in.ToolConfig != nil && in.ToolConfig.ToolChoice != nil {
		return
	}
	fields := map[string]map[string]any{"thinking": {"type": "adaptive"}, "output_config": {"effort": effort.adaptive}}
	if m.claude < claudeAdapts {
		// The budget comes out of the answer's tokens.
		budget := min(max(cmp.Or(req.Reasoning.MaxTokens, effort.budget), leastBudget), *in.InferenceConfig.MaxTokens/2)
		if budget < leastBudget || begunWithoutReasoning(in.Messages) {
			return
		}
		fields = map[string]map[string]any{"thinking": {"type": "enabled", "budget_tokens": budget}}
	}
	in.AdditionalModelRequestFields = document.NewLazyDocument(fields)
	in.InferenceConfig.Temperature, in.InferenceConfig.TopP = nil, nil
}

// begunWithoutReasoning reports whether the model is amid tool calls that no signed reasoning opens.
// A client that drops signatures leaves it so, and a budget is then refused.
func begunWithoutReasoning(turns []types.Message) bool {
	i := len(turns) - 1
	for i > 0 && is[*types.ContentBlockMemberToolResult](turns[i].Content[0]) {
		i -= 2
	}
	return i < len(turns)-1 && !is[*types.ContentBlockMemberReasoningContent](turns[i+1].Content[0])
}

func is[T types.ContentBlock](block types.ContentBlock) bool {
	_, ok := block.(T)
	return ok
}

// reasoning returns the reasoning of an earlier answer that Bedrock can verify. It would refuse the rest.
func (c *conversation) reasoning(m message) (blocks []types.ContentBlock) {
	details := rejoin(m.ReasoningDetails)
	for _, d := range details {
		if d.Format != "" && d.Format != c.model.reasoningFormat() {
			continue
		}
		var block types.ReasoningContentBlock
		if data, err := base64.StdEncoding.DecodeString(d.Data); d.Type == encryptedReasoning && err == nil && len(data) > 0 {
			block = &types.ReasoningContentBlockMemberRedactedContent{Value: data}
		} else if d.Type == plainReasoning && d.Signature != "" {
			if len(details) == 1 {
				d.Text = cmp.Or(d.Text, m.ReasoningContent)
			}
			block = &types.ReasoningContentBlockMemberReasoningText{Value: types.ReasoningTextBlock{Text: &d.Text, Signature: &d.Signature}}
		} else {
			continue
		}
		blocks = append(blocks, &types.ContentBlockMemberReasoningContent{Value: block})
	}
	return blocks
}

// rejoin makes blocks of the pieces that a client kept as they were streamed. A signature ends a block.
func rejoin(pieces []detail) (details []detail) {
	for _, d := range pieces {
		if n := len(details) - 1; n >= 0 && d.continues(details[n]) {
			d.Text = details[n].Text + d.Text
			details = slices.Delete(details, n, n+1)
		}
		details = append(details, d)
	}
	return details
}

func (d detail) continues(last detail) bool {
	return d.Type == plainReasoning && last.Type == plainReasoning && d.Index == last.Index && last.Signature == ""
}
