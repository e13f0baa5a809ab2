package syncd

import "time"

// Event is something that a person may want to hear of at once.
type Event struct {
	Kind   string    `json:"event"` // conflict, held or rollback
	Skill  string    `json:"skill"`
	Folder string    `json:"folder,omitempty"`
	Author string    `json:"author,omitempty"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

func (e *Engine) notify(event Event) {
	if e.opts.Notify != nil {
		event.Time = e.opts.Now().UTC()
		e.opts.Notify(event)
	}
}
