package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"skillclaw/syncd"
)

const (
	notifyTimeout = 30 * time.Second
	notifyBacklog = 1000
)

// notifier runs notify.command for each event in turn, and never holds up the engine.
type notifier struct {
	log     *slog.Logger
	queue   chan func()
	pending sync.WaitGroup
}

func newNotifier(log *slog.Logger) *notifier {
	n := &notifier{log: log, queue: make(chan func(), notifyBacklog)}
	go func() {
		for run := range n.queue {
			run()
			n.pending.Done()
		}
	}()
	return n
}

func (n *notifier) send(command string, event syncd.Event) {
	n.pending.Add(1)
	select {
	case n.queue <- func() { n.run(command, event) }:
	default:
		n.pending.Done()
		n.log.Warn("notify.command is too slow, and misses an event", "event", event.Kind, "skill", event.Skill)
	}
}

// run gives the event on the command's input alone, so that no teammate's text reaches a shell.
func (n *notifier) run(command string, event syncd.Event) {
	input, _ := json.Marshal(event)
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	cmd := shellCommand(ctx, command)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(append(input, '\n')), time.Second
	if err := cmd.Run(); err != nil {
		n.log.Warn("notify.command failed", "event", event.Kind, "skill", event.Skill, "error", err)
	}
}

// drain waits a little for the events that are left.
func (n *notifier) drain() { awaitBriefly(&n.pending) }
