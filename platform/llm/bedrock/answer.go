package bedrock

import (
	"crypto/rand"
	"encoding/base64"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

func newCompletion(object string, m model) completion {
	return completion{ID: "chatcmpl-" + rand.Text(), Object: object, Created: time.Now().Unix(), Model: m.id}
}

// whole restates an answer that was not streamed.
func whole(out *bedrockruntime.ConverseOutput, m model, names toolNames) completion {
	r := reply{Role: "assistant", Content: new("")}
	if said, ok := out.Output.(*types.ConverseOutputMemberMessage); ok {
		for _, block := range said.Value.Content {
			switch b := block.(type) {
			case *types.ContentBlockMemberText:
				*r.Content += b.Value
			case *types.ContentBlockMemberToolUse:
				r.ToolCalls = append(r.ToolCalls, wholeCall(b.Value, names))
			case *types.ContentBlockMemberReasoningContent:
				d := wholeReasoning(b.Value)
				d.Format, d.Index = m.reasoningFormat(), len(r.ReasoningDetails)
				r.ReasoningContent, r.ReasoningDetails = r.ReasoningContent+d.Text, append(r.ReasoningDetails, d)
			}
		}
	}
	c := newCompletion("chat.completion", m)
	c.Choices = []choice{{Message: &r, FinishReason: finishReason(out.StopReason, len(r.ToolCalls))}}
	c.Usage = count(out.Usage)
	return c
}

func wholeCall(use types.ToolUseBlock, names toolNames) toolCall {
	f := function{Name: names.forClient(aws.ToString(use.Name)), Arguments: "{}"}
	if use.Input != nil {
		data, _ := use.Input.MarshalSmithyDocument() // it was JSON a moment ago
		f.Arguments = string(data)
	}
	return toolCall{ID: aws.ToString(use.ToolUseId), Type: "function", Function: f}
}

func wholeReasoning(block types.ReasoningContentBlock) detail {
	switch b := block.(type) {
	case *types.ReasoningContentBlockMemberReasoningText:
		return detail{Type: plainReasoning, Text: aws.ToString(b.Value.Text), Signature: aws.ToString(b.Value.Signature)}
	case *types.ReasoningContentBlockMemberRedactedContent:
		return redacted(b.Value)
	}
	return detail{Type: plainReasoning}
}

func redacted(data []byte) detail {
	return detail{Type: encryptedReasoning, Data: base64.StdEncoding.EncodeToString(data)}
}

func finishReason(reason types.StopReason, calls int) *string {
	switch {
	case reason == types.StopReasonMaxTokens, reason == types.StopReasonModelContextWindowExceeded:
		return new("length")
	case reason == types.StopReasonGuardrailIntervened, reason == types.StopReasonContentFiltered:
		return new("content_filter")
	case calls > 0: // some models say end_turn all the same
		return new("tool_calls")
	}
	return new("stop")
}

// count restates usage. Bedrock's input leaves out what the cache read and wrote, and OpenAI's does not.
func count(tokens *types.TokenUsage) *usage {
	if tokens == nil {
		return nil
	}
	u := usage{CompletionTokens: aws.ToInt32(tokens.OutputTokens)}
	u.Details.CachedTokens, u.Details.CacheWriteTokens = aws.ToInt32(tokens.CacheReadInputTokens), aws.ToInt32(tokens.CacheWriteInputTokens)
	u.PromptTokens = aws.ToInt32(tokens.InputTokens) + u.Details.CachedTokens + u.Details.CacheWriteTokens
	u.TotalTokens = u.PromptTokens + u.CompletionTokens
	return &u
}
