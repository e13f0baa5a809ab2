package bedrock

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

var errCut = errors.New("the answer from Bedrock ended early")

// A stream is the body of a streamed answer. Each read waits for no more than the next event.
type stream struct {
	events    *bedrockruntime.ConverseStreamEventStream
	head      completion // what every chunk repeats
	format    string
	names     toolNames
	withUsage bool

	calls    map[int32]*streamedCall // by Bedrock's index, which counts blocks of every kind
	thoughts map[int32]int           // likewise, the index of each block of reasoning
	finished bool
	ended    bool
	unread   bytes.Buffer
}

type streamedCall struct {
	index        int
	hasArguments bool
}

// openStream waits for the first event, so that a refusal in its place still gets a status.
func openStream(events *bedrockruntime.ConverseStreamEventStream, m model, names toolNames, withUsage bool) (*stream, error) {
	first, ok := <-events.Events()
	if !ok {
		return nil, cmp.Or(events.Close(), errCut)
	}
	s := &stream{
		events: events, head: newCompletion("chat.completion.chunk", m), format: m.reasoningFormat(), names: names,
		withUsage: withUsage, calls: map[int32]*streamedCall{}, thoughts: map[int32]int{},
	}
	s.delta(reply{Role: "assistant", Content: new("")})
	s.translate(first)
	return s, nil
}

func (s *stream) Read(p []byte) (int, error) {
	for s.unread.Len() == 0 {
		if s.ended {
			return 0, io.EOF
		}
		if event, ok := <-s.events.Events(); ok {
			s.translate(event)
		} else {
			s.end()
		}
	}
	return s.unread.Read(p)
}

func (s *stream) Close() error {
	_ = s.events.Close() // its error is the stream's, which end reports
	return nil
}

func (s *stream) translate(event types.ConverseStreamOutput) {
	switch e := event.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		if use, ok := e.Value.Start.(*types.ContentBlockStartMemberToolUse); ok {
			c := &streamedCall{index: len(s.calls)}
			s.calls[aws.ToInt32(e.Value.ContentBlockIndex)] = c
			name := s.names.forClient(aws.ToString(use.Value.Name))
			s.delta(reply{ToolCalls: []toolCall{{Index: &c.index, ID: aws.ToString(use.Value.ToolUseId), Type: "function", Function: function{Name: name}}}})
		}
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		switch block := aws.ToInt32(e.Value.ContentBlockIndex); d := e.Value.Delta.(type) {
		case *types.ContentBlockDeltaMemberText:
			s.delta(reply{Content: &d.Value})
		case *types.ContentBlockDeltaMemberToolUse:
			s.arguments(s.calls[block], aws.ToString(d.Value.Input))
		case *types.ContentBlockDeltaMemberReasoningContent:
			s.reasoning(block, d.Value)
		}
	case *types.ConverseStreamOutputMemberContentBlockStop:
		if c := s.calls[aws.ToInt32(e.Value.ContentBlockIndex)]; c != nil && !c.hasArguments {
			s.arguments(c, "{}") // Bedrock sends nothing for none, which clients can't parse
		}
	case *types.ConverseStreamOutputMemberMessageStop:
		s.finished = true
		s.chunk([]choice{{Delta: &reply{}, FinishReason: finishReason(e.Value.StopReason, len(s.calls))}}, nil)
	case *types.ConverseStreamOutputMemberMetadata:
		if s.withUsage {
			s.chunk([]choice{}, count(e.Value.Usage))
		}
	}
}

func (s *stream) arguments(c *streamedCall, piece string) {
	if c != nil && piece != "" {
		c.hasArguments = true
		s.delta(reply{ToolCalls: []toolCall{{Index: &c.index, Function: function{Arguments: piece}}}})
	}
}

func (s *stream) reasoning(block int32, piece types.ReasoningContentBlockDelta) {
	d := detail{Type: plainReasoning}
	switch p := piece.(type) {
	case *types.ReasoningContentBlockDeltaMemberText:
		d.Text = p.Value
	case *types.ReasoningContentBlockDeltaMemberSignature:
		d.Signature = p.Value
	case *types.ReasoningContentBlockDeltaMemberRedactedContent:
		d = redacted(p.Value)
	}
	if _, ok := s.thoughts[block]; !ok {
		s.thoughts[block] = len(s.thoughts)
	}
	d.Format, d.Index = s.format, s.thoughts[block]
	s.delta(reply{ReasoningContent: d.Text, ReasoningDetails: []detail{d}})
}

// end tells a whole answer from one that broke off, which a client must not take for whole.
func (s *stream) end() {
	s.ended = true
	if s.finished {
		s.unread.WriteString("data: [DONE]\n\n")
		return
	}
	err := cmp.Or(s.events.Err(), errCut)
	s.send(cmp.Or(asRefusal(err), &refusal{status: http.StatusBadGateway, Message: err.Error()}).envelope())
}

func (s *stream) delta(r reply) { s.chunk([]choice{{Delta: &r}}, nil) }

func (s *stream) chunk(choices []choice, u *usage) {
	c := s.head
	c.Choices, c.Usage = choices, u
	s.send(c)
}

func (s *stream) send(v any) {
	data, _ := json.Marshal(v) // only strings and numbers
	fmt.Fprintf(&s.unread, "data: %s\n\n", data)
}
