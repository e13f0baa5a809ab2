package translate

import (
	"container/list"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const (
	maxStored = 32 << 20
	entryCost = 256 // of an entry's bookkeeping
)

// A store keeps the responses that clients may refer to, and forgets the least recently used.
type store struct {
	mu          sync.Mutex
	size, limit int
	byID        map[string]*list.Element
	recent      list.List // of *entry, the most recent first
}

// An entry holds only what its request added to the conversation.
type entry struct {
	id, previous string
	input        string // a JSON array of items
	response     string // empty until it has ended
}

func (e *entry) size() int { return entryCost + len(e.input) + len(e.response) }

func newStore(limit int) *store { return &store{limit: limit, byID: map[string]*list.Element{}} }

// begin takes the input at once, so that it counts against the limit while the reply streams.
func (s *store) begin(id, previous string, input []gjson.Result) {
	items := make([]string, len(input))
	for i, item := range input {
		items[i] = item.Raw
	}
	e := &entry{id: id, previous: previous, input: "[" + strings.Join(items, ",") + "]"}
	if e.size() > s.limit {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byID[id] = s.recent.PushFront(e)
	s.grow(e.size())
}

func (s *store) finish(id, response string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if element, ok := s.byID[id]; ok {
		element.Value.(*entry).response = response
		s.recent.MoveToFront(element)
		s.grow(len(response))
	}
}

func (s *store) grow(n int) {
	for s.size += n; s.size > s.limit; {
		s.drop(s.recent.Back())
	}
}

func (s *store) drop(element *list.Element) {
	e := s.recent.Remove(element).(*entry)
	delete(s.byID, e.id)
	s.size -= e.size()
}

func (s *store) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if element, ok := s.byID[id]; ok {
		s.drop(element)
	}
}

// get returns a response that has ended.
func (s *store) get(id string) (entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	element, ok := s.byID[id]
	if !ok {
		return entry{}, false
	}
	s.recent.MoveToFront(element)
	e := element.Value.(*entry)
	return *e, e.response != ""
}

// history returns the conversation that ends in a response: all of it, or a failure.
func (s *store) history(id string) ([]gjson.Result, *failure) {
	var steps [][]gjson.Result
	for id != "" {
		e, ok := s.get(id)
		if !ok {
			f := invalid("Previous response with id '%s' not found.", id)
			f.code, f.param = "previous_response_not_found", "previous_response_id"
			return nil, f
		}
		steps = append(steps, gjson.Get(e.response, "output").Array(), gjson.Parse(e.input).Array())
		id = e.previous
	}
	slices.Reverse(steps)
	return slices.Concat(steps...), nil
}

// resolve replaces references to output items with the items.
func (s *store) resolve(input []gjson.Result) ([]gjson.Result, *failure) {
	for i, item := range input {
		if item.Get("type").Str != "item_reference" {
			continue
		}
		id := item.Get("id").Str
		_, place, _ := strings.Cut(id, "_")
		token, _, _ := strings.Cut(place, "_")
		e, _ := s.get("resp_" + token)
		output := gjson.Get(e.response, "output").Array()
		at := slices.IndexFunc(output, func(item gjson.Result) bool { return item.Get("id").Str == id })
		if at < 0 {
			return nil, notFound("Item", id)
		}
		input[i] = output[at]
	}
	return input, nil
}

func notFound(what, id string) *failure {
	return &failure{status: http.StatusNotFound, message: fmt.Sprintf("%s with id '%s' not found.", what, id)}
}

// serve answers a GET or a DELETE.
func (s *store) serve(req *http.Request, id string) *http.Response {
	if req.Body != nil {
		req.Body.Close()
	}
	e, ok := s.get(id)
	switch {
	case !ok:
		return respond(req, http.StatusNotFound, nil, notFound("Response", id).forResponses())
	case req.Method == http.MethodDelete:
		s.remove(id)
		return respond(req, http.StatusOK, nil, members{"id": id, "object": "response", "deleted": true})
	}
	return respond(req, http.StatusOK, nil, json.RawMessage(e.response))
}
