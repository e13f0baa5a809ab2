package translate

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// A thought is the model's reasoning. Servers want it back as they gave it, so all but its text travels through
// the client in a signature.
type thought struct {
	Field   string  `json:"field,omitempty"` // the member of the message that held the text
	Details details `json:"details,omitempty"`
	text    string
}

// The members that servers put reasoning in.
const (
	reasoningContentField = "reasoning_content"
	reasoningField        = "reasoning"
)

// details are OpenRouter's reasoning_details.
type details []detail

type detail struct {
	Type      string  `json:"type"`
	Text      growing `json:"text,omitempty"`
	Summary   growing `json:"summary,omitempty"`
	Data      string  `json:"data,omitempty"`
	Signature string  `json:"signature,omitempty"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Index     int     `json:"index"`
}

// growing is a JSON string that is cheap to append to.
type growing []byte

func (g growing) MarshalText() ([]byte, error) { return g, nil }

func (g *growing) UnmarshalText(text []byte) error {
	*g = append(growing(nil), text...)
	return nil
}

// add joins the pieces in which a detail was streamed. Its signature comes last, and covers the whole.
func (list *details) add(d detail) {
	if n := len(*list); n > 0 {
		last := &(*list)[n-1]
		if last.Type == d.Type && last.Index == d.Index && last.Signature+last.Data+d.Data == "" {
			last.Text = append(last.Text, d.Text...)
			last.Summary = append(last.Summary, d.Summary...)
			last.Signature = d.Signature
			if d.ID != "" {
				last.ID = d.ID
			}
			if d.Format != "" {
				last.Format = d.Format
			}
			return
		}
	}
	*list = append(*list, d)
}

// recall adds reasoning that the client sent back. Another vendor's signature is of no use, but the text is.
func (t *thought) recall(text, signature string) {
	var signed thought
	if !unseal(signature, &signed) {
		signed = thought{Field: reasoningContentField}
	}
	if signed.Field != "" {
		t.Field, t.text = signed.Field, t.text+text
	}
	for _, d := range signed.Details {
		t.Details.add(d)
	}
}

func (t *thought) message() message {
	m := message{Role: "assistant", ReasoningDetails: t.Details}
	if t.Field == reasoningField {
		m.Reasoning = t.text
	} else {
		m.ReasoningContent = t.text
	}
	return m
}

const sealPrefix = "skillclaw."

// seal packs a value for a field that clients return unread. It is not secret, and proves nothing.
func seal(value any) string { return sealPrefix + base64.RawURLEncoding.EncodeToString(encode(value)) }

func unseal(sealed string, value any) bool {
	packed, ours := strings.CutPrefix(sealed, sealPrefix)
	if !ours {
		return false
	}
	data, err := base64.RawURLEncoding.DecodeString(packed)
	return err == nil && json.Unmarshal(data, value) == nil
}
