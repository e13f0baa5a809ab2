package sim

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"
)

// story is what happened in a run. It is put into words only if somebody reads it.
type story struct {
	start  time.Time
	events []event
}

type event struct {
	at          time.Duration
	who, format string
	args        []any
}

func (s *story) add(who, format string, args ...any) {
	s.events = append(s.events, event{time.Since(s.start), who, format, args})
}

func (s *story) String() string {
	var out strings.Builder
	for _, e := range s.events {
		fmt.Fprintf(&out, "%10.6f %-5s %s\n", e.at.Seconds(), e.who, fmt.Sprintf(e.format, e.args...))
	}
	return out.String()
}

// text is a file's content, which a story shows by its tokens.
type text []byte

func (t text) String() string { return fmt.Sprint(tokensIn(t)) }

// narrator puts a daemon's log in the story.
type narrator struct{ process *process }

func (n narrator) Enabled(context.Context, slog.Level) bool { return !n.process.dead.Load() }
func (n narrator) WithAttrs([]slog.Attr) slog.Handler       { return n }
func (n narrator) WithGroup(string) slog.Handler            { return n }

func (n narrator) Handle(_ context.Context, r slog.Record) error {
	var attrs []slog.Attr
	r.Attrs(func(a slog.Attr) bool {
		if a.Key != "saved_in" { // a temporary directory, and so another in each run
			attrs = append(attrs, a)
		}
		return true
	})
	w := n.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case strings.HasPrefix(r.Message, "the store has lost commits"):
		w.count[rejoins]++
	case r.Message == "purged":
		w.count[purges]++
	}
	n.process.tell("logs: %s %v", r.Message, attrs)
	return nil
}
