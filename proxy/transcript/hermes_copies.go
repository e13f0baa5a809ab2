package transcript

import (
	"slices"
	"strings"

	"skillclaw/proxy/wire"
)

// When Hermes compacts a conversation it writes it anew, in the same session or in a child: its
// first messages, a summary, then its last messages. A branch starts with the whole of it.
// Nothing marks these copies, and people do repeat themselves, so they are found by their place.

// withoutSummary returns what is left of a text that is a summary, or has had one joined to it.
func withoutSummary(blocks []string) (rest []string, found bool) {
	text := strings.Join(blocks, "\n")
	switch {
	case strings.HasPrefix(text, "[PRIOR CONTEXT — "):
		_, text, _ = strings.Cut(text, "\n")
		text, _, _ = strings.Cut(text, "[END OF PRIOR CONTEXT — ")
	case hasPrefix(text, "[CONTEXT COMPACTION", "[CONTEXT SUMMARY]"):
		_, text, _ = strings.Cut(text, "--- END OF CONTEXT SUMMARY")
		_, text, _ = strings.Cut(text, "\n")
	default:
		return blocks, false
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil, true
	}
	return []string{text}, true
}

// withoutCopies returns the messages of a session that neither it nor its parent had before.
func withoutCopies(parent, own []hermesMessage, branch bool) []wire.Message {
	var h history
	h.add(parent)
	start := len(h.messages)
	h.add(own)

	copied := make([]bool, len(h.messages))
	mark := func(from, to int) {
		for i := from; i < to; i++ {
			copied[i] = true
		}
	}
	branched := start
	if branch {
		branched = h.repeats(start, start)
		mark(start, branched)
	}
	for _, summary := range h.summaries {
		if summary >= branched { // the others are copies themselves
			from := h.head(summary)
			mark(from, h.tail(from, summary))
		}
	}
	var kept []wire.Message
	for i := start; i < len(h.messages); i++ {
		if !copied[i] {
			kept = append(kept, h.messages[i])
		}
	}
	return kept
}

// A history is all the messages that were written, copies included.
type history struct {
	messages  []wire.Message
	original  []int // for each message, the index of the first that is like it
	summaries []int // the indexes before which one stood
	firsts    map[likeness]int
}

// likeness is what compaction leaves alone in a message. It shortens arguments and results, and drops images.
type likeness struct {
	role       wire.Role
	call, text string
}

func (h *history) add(messages []hermesMessage) {
	if h.firsts == nil {
		h.firsts = map[likeness]int{}
	}
	for _, m := range messages {
		if m.compacted {
			h.summaries = append(h.summaries, len(h.messages))
		}
		like := likeness{role: m.Role, call: m.CallID}
		switch {
		case len(m.Calls) > 0:
			like.call = m.Calls[0].ID
		case m.Role == wire.Tool:
		case len(m.Text) > 0:
			like.text = strings.TrimSpace(m.Text[0])
		case m.Reasoning == "" || m.compacted:
			continue
		}
		if _, ok := h.firsts[like]; !ok {
			h.firsts[like] = len(h.messages)
		}
		h.messages, h.original = append(h.messages, m.Message), append(h.original, h.firsts[like])
	}
}

// head returns where the copy of the first messages starts, given where it ends.
func (h *history) head(end int) int {
	for n := end / 2; n > 0; n-- {
		if slices.Equal(h.original[:n], h.original[end-n:end]) {
			return end - n
		}
	}
	return end
}

// tail returns where the copy of the last messages before old ends, given where it starts.
func (h *history) tail(old, start int) int {
	for n := min(old, len(h.messages)-start); n > 0; n-- {
		if slices.Equal(h.original[old-n:old], h.original[start:start+n]) {
			return start + n
		}
	}
	return h.repeats(old, start) // some were undone, or left out
}

// repeats returns the end of a run of messages that each are like one before old.
// A question at its end is not counted, since what follows is a new answer.
func (h *history) repeats(old, start int) (end int) {
	for end = start; end < len(h.messages) && h.original[end] < old; {
		end++
	}
	if end > start && h.messages[end-1].Role == wire.User {
		end--
	}
	return end
}
