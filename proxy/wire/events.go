package wire

import "bytes"

// Events splits a stream of server-sent events, in whatever pieces it arrives.
// Lines end in LF or CRLF. All three protocols repeat an event's name in its data, so only that is kept.
type Events struct {
	line []byte // the start of one that has not ended
	data []byte // of the event so far, with a newline after each line
}

// Feed calls emit with the data of each event that the chunk completes. The bytes are valid only during the call.
func (e *Events) Feed(chunk []byte, emit func(data []byte)) {
	for {
		line, rest, ended := bytes.Cut(chunk, []byte{'\n'})
		if !ended || len(e.line) > 0 {
			e.line = append(e.line, line...)
			line = e.line
		}
		if !ended {
			return
		}
		line = bytes.TrimPrefix(bytes.TrimSuffix(line, []byte{'\r'}), []byte("\ufeff"))
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			e.data = append(append(e.data, bytes.TrimPrefix(value, []byte{' '})...), '\n')
		} else if len(line) == 0 && len(e.data) > 0 {
			emit(e.data[:len(e.data)-1])
			e.data = e.data[:0]
		}
		chunk, e.line = rest, e.line[:0]
	}
}

// End emits a last event that no blank line followed.
func (e *Events) End(emit func(data []byte)) { e.Feed([]byte("\n\n"), emit) }

// Held is the number of bytes that wait for their event to end.
func (e *Events) Held() int { return len(e.line) + len(e.data) }
