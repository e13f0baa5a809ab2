// Package wire reads the three protocols that agents speak to models, into one kind of message.
//
// It never refuses: what it does not understand, it passes over.
package wire

import "time"

// Protocol is an API for completions, by its name in llm.api_mode.
type Protocol string

// The protocols.
const (
	Chat      Protocol = "chat"      // OpenAI's Chat Completions
	Messages  Protocol = "messages"  // Anthropic's
	Responses Protocol = "responses" // OpenAI's
)

// Role says who wrote a message.
type Role int

// The roles. System covers whatever the agent itself tells the model.
const (
	System Role = iota
	User
	Assistant
	Tool
)

// Message is one step of a conversation. One reply of the model may be several in a row.
type Message struct {
	Role Role
	Text []string  // its blocks, with Image for each picture or file
	Time time.Time // zero unless it is from a transcript

	// Of the assistant:
	Reasoning string
	Calls     []Call
	Model     string
	Usage     Usage

	// Of a tool:
	CallID   string
	Failed   bool // the agent said so, apart from the text
	ExitCode *int // likewise
}

// Image stands for content that is not text.
const Image = "[image]"

// Call asks for a tool to be run.
type Call struct {
	ID, Name  string
	Arguments string // JSON, or the free text of a custom tool
}

// Usage counts the tokens of one completion. Input includes those read from a cache.
type Usage struct{ Input, Output int }
