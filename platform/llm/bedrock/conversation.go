package bedrock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

// A conversation bends chat messages to the rules of Converse: the user speaks first and last, turns
// alternate, no text is blank, and the results of all of a turn's calls open the next turn.
type conversation struct {
	model    model
	names    toolNames
	hasTools bool // without them Converse takes no calls or results, even of the past

	turns     []types.Message
	calls     []call          // of the last assistant turn, in order
	ids       map[string]bool // that calls have taken
	documents int
}

// call is a call that awaits its result.
type call struct {
	clientID, id string
	result       []types.ToolResultContentBlock
}

const (
	user      = types.ConversationRoleUser
	assistant = types.ConversationRoleAssistant
)

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func text(s string) types.ContentBlock { return &types.ContentBlockMemberText{Value: s} }

func (c *conversation) convert(messages []message) (system []types.SystemContentBlock, turns []types.Message) {
	c.ids = map[string]bool{}
	for _, m := range messages {
		switch {
		case m.Role == "assistant":
			c.answer(m)
		case m.Role == "tool":
			c.result(m)
		case m.Role != "user" && len(c.turns) == 0:
			for _, p := range m.Content {
				if !blank(p.Text) {
					system = append(system, &types.SystemContentBlockMemberText{Value: p.Text})
				}
			}
		default: // a later system message too, which in the system prompt would lose its place and spoil the cache
			c.add(user, c.blocks(m.Content)...)
		}
	}
	c.settle()
	if len(c.turns) == 0 || c.turns[len(c.turns)-1].Role == assistant {
		c.add(user, text("Continue."))
	}
	if c.turns[0].Role == assistant {
		c.turns = slices.Insert(c.turns, 0, types.Message{Role: user, Content: []types.ContentBlock{text("Begin.")}})
	}
	return system, c.turns
}

func (c *conversation) add(role types.ConversationRole, blocks ...types.ContentBlock) {
	if len(blocks) > 0 {
		turn := c.turn(role)
		turn.Content = append(turn.Content, blocks...)
	}
}

// turn returns the last turn, which it starts if that is another's.
func (c *conversation) turn(role types.ConversationRole) *types.Message {
	if len(c.turns) == 0 || c.turns[len(c.turns)-1].Role != role {
		c.turns = append(c.turns, types.Message{Role: role})
	}
	return &c.turns[len(c.turns)-1]
}

func (c *conversation) answer(m message) {
	blocks := c.blocks(m.Content)
	if len(blocks)+len(m.ToolCalls) == 0 {
		return // reasoning alone is refused
	}
	if len(c.turns) > 0 && c.turns[len(c.turns)-1].Role == user {
		c.settle()
	}
	for _, tc := range m.ToolCalls {
		blocks = append(blocks, c.call(tc))
	}
	turn := c.turn(assistant)
	if thought := c.reasoning(m); len(turn.Content) > 0 && !is[*types.ContentBlockMemberReasoningContent](turn.Content[0]) {
		turn.Content = slices.Concat(thought, turn.Content, blocks) // a turn that has reasoning must open with it
	} else {
		turn.Content = slices.Concat(turn.Content, thought, blocks)
	}
}

func (c *conversation) call(tc toolCall) types.ContentBlock {
	if !c.hasTools {
		return text(fmt.Sprintf("[Called %s with %s]", tc.Function.Name, tc.Function.Arguments))
	}
	id := legal(tc.ID)
	for c.ids[id] { // some models number their calls anew in each answer
		id = legal(fmt.Sprint(id, "_", len(c.ids)))
	}
	c.ids[id] = true
	c.calls = append(c.calls, call{clientID: tc.ID, id: id})
	return &types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{
		ToolUseId: &id, Name: c.names.forBedrock(tc.Function.Name), Input: arguments(tc.Function.Arguments),
	}}
}

func (c *conversation) result(m message) {
	blocks := c.blocks(m.Content)
	if len(blocks) == 0 {
		blocks = append(blocks, text("(no output)"))
	}
	i := slices.IndexFunc(c.calls, func(k call) bool { return k.clientID == m.ToolCallID && k.result == nil })
	if i < 0 {
		c.add(user, slices.Insert(blocks, 0, text("[Result of a tool]"))...)
		return
	}
	c.turn(user)
	for _, block := range blocks {
		c.calls[i].result = append(c.calls[i].result, inResult(block))
	}
}

// settle opens the user's turn with a result for each call, even one that was interrupted.
func (c *conversation) settle() {
	if len(c.calls) == 0 {
		return
	}
	var results []types.ContentBlock
	for _, k := range c.calls {
		if k.result == nil {
			k.result = append(k.result, inResult(text("(no result)")))
		}
		results = append(results, &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: &k.id, Content: k.result}})
	}
	turn := c.turn(user)
	turn.Content, c.calls = append(results, turn.Content...), nil
}
