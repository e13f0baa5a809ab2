package translate

import (
	"encoding/json"
	"strings"
)

// The parts of a Chat Completions request.

type message struct {
	Role             string     `json:"role"`
	Content          any        `json:"content"` // a string, parts, or nil
	ReasoningContent string     `json:"reasoning_content,omitempty"`
	Reasoning        string     `json:"reasoning,omitempty"`
	ReasoningDetails details    `json:"reasoning_details,omitempty"`
	ToolCalls        []toolCall `json:"tool_calls,omitempty"`
	ToolCallID       string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

// A function is a tool's definition, or a call of it.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      bool            `json:"strict,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type part struct {
	Type  string   `json:"type"`
	Text  string   `json:"text,omitempty"`
	Image imageURL `json:"image_url,omitzero"`
	File  file     `json:"file,omitzero"`
}

type imageURL struct {
	URL    string `json:"url"`
	Detail string `json:"detail,omitempty"`
}

type file struct {
	Name string `json:"filename,omitempty"`
	Data string `json:"file_data,omitempty"`
	ID   string `json:"file_id,omitempty"`
}

// The types of part.
const (
	textPart  = "text"
	imagePart = "image_url"
	filePart  = "file"
)

// textParts returns no part for an empty text, which some servers refuse.
func textParts(text string) []part {
	if text == "" {
		return nil
	}
	return []part{{Type: textPart, Text: text}}
}

// omitted tells the model of something that it can't be shown.
func omitted(what string) []part {
	return textParts("[" + what + " omitted: this model cannot receive it]")
}

// split separates the text of some parts from their images and files.
func split(parts []part) (text string, media []part) {
	var texts []string
	for _, p := range parts {
		if p.Type == textPart {
			texts = append(texts, p.Text)
		} else {
			media = append(media, p)
		}
	}
	return strings.Join(texts, "\n\n"), media
}

// content is a string wherever it can be. Every server takes one, and a text reads the same however it was sent.
func content(parts []part) any {
	if text, media := split(parts); len(media) == 0 {
		return text
	}
	return parts
}
