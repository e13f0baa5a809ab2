package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"skillclaw/proxy/wire"
)

// created is when every completion says that it was made.
const created = 1_700_000_000

// A protocol words a completion.
type protocol func(completion) rendering

// A completion is a reply to one request.
type completion struct {
	Reply
	model  string
	serial string // random, so that ids differ between servers too
}

// id names the nth thing of a kind in the completion.
func (c completion) id(kind string, n int) string { return fmt.Sprintf("%s_%s%d", kind, c.serial, n) }

func (c completion) usage() wire.Usage { return cmp.Or(c.Usage, wire.Usage{Input: 1, Output: 1}) }

// A rendering is one completion in both its forms.
type rendering struct {
	whole   object
	events  []object
	trailer string // follows the last event
}

func (r *rendering) emit(events ...object) { r.events = append(r.events, events...) }

// stream sends server-sent events, named by their type if they have one.
// Errors are dropped here and in send, because a client may hang up.
func (r rendering) stream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range r.events {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = io.WriteString(w, r.trailer)
}

func send(w http.ResponseWriter, o object) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(o))
}

// pieces cuts text into about three deltas. The Answer is short enough to stay whole.
func pieces(text string) (deltas []string) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(len(Answer), (len(runes)+2)/3)) {
		deltas = append(deltas, string(piece))
	}
	return deltas
}

type object map[string]any

// with returns a copy of o with the given fields replaced.
func (o object) with(fields object) object {
	changed := maps.Clone(o)
	maps.Copy(changed, fields)
	return changed
}

func encode(o object) string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err) // only if a script's arguments are not JSON
	}
	return string(data)
}
