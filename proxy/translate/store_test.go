package translate

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// continuing posts a turn, and returns the id of its response.
func continuing(t *testing.T, s *server, previous, input string) string {
	t.Helper()
	stream := post(t, s, "responses", `{"stream":true,"instructions":"For `+input[:1]+`","previous_response_id":"`+previous+`","input":"`+input+`"}`)
	return gjson.Get(assemble(t, "responses", stream), "id").Str
}

func wantGone(t *testing.T, s *server, id string) {
	t.Helper()
	if status, body := do(t, s, "GET", "responses/"+id, ""); status != 404 {
		t.Errorf("status %d: %.200s", status, body)
	}
	_, body := do(t, s, "POST", "responses", `{"input":"Hi","previous_response_id":"`+id+`"}`)
	want(t, body, "error.code", `"previous_response_not_found"`)
}

func TestAStoredResponseIsContinuedReadAndDeleted(t *testing.T) {
	s := newServer()
	first := continuing(t, s, "", "A")
	continuing(t, s, first, "a branch")
	last := continuing(t, s, continuing(t, s, first, "B"), "C")
	want(t, s.last(), "messages.#.content", `["For C","A","Hello","B","Hello","C"]`)

	_, body := do(t, s, "GET", "responses/"+last, "")
	want(t, body, "[id,output.0.content.0.text]", `["`+last+`","Hello"]`)
	reference := `{"input":[{"type":"item_reference","id":` + gjson.Get(body, "output.0.id").Raw + `}]}`
	post(t, s, "responses", reference)
	want(t, s.last(), "messages", `[{"role":"assistant","content":"Hello"}]`)

	_, body = do(t, s, "DELETE", "responses/"+last, "")
	want(t, body, "deleted", "true")
	wantGone(t, s, last)
	if status, _ := do(t, s, "POST", "responses", reference); status != 404 {
		t.Errorf("status %d for a deleted item", status)
	}
}

func TestNothingIsKeptOfAnUnstoredOrFailedResponse(t *testing.T) {
	s := newServer()
	wantGone(t, s, gjson.Get(post(t, s, "responses", `{"input":"Hi","store":false}`), "id").Str)
	s.refuse = func(string) string { return "No" }
	do(t, s, "POST", "responses", `{"input":"Hi"}`)
	if size := s.RoundTripper.(*transport).store.size; size != 0 {
		t.Errorf("the store holds %d bytes", size)
	}
}

func TestTheStoreForgetsTheLeastRecentlyUsed(t *testing.T) {
	s := newServer()
	s.RoundTripper.(*transport).store = newStore(30_000)
	large := strings.Repeat("x", 10_000)
	used, unused := continuing(t, s, "", large), continuing(t, s, "", large)
	latest := continuing(t, s, used, large)
	wantGone(t, s, unused)
	wantGone(t, s, continuing(t, s, "", strings.Repeat(large, 4)))
	continuing(t, s, latest, "still there")
}
