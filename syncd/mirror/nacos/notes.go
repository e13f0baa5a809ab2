package nacos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"skillclaw/syncd/group"
	"skillclaw/syncd/store"
)

const (
	notesFormat  = 1
	maxNotesSize = 128 << 20
)

// note is what the last visit to a skill found. Losing it costs a download, and at worst one upload;
// or, if the server hides drafts, the knowledge that one is ours.
type note struct {
	Seen    string    `json:"seen,omitempty"` // the skill needs no visit while its state is this
	Until   time.Time `json:"until,omitzero"` // or until then, if this is set
	Problem string    `json:"problem,omitempty"`

	Labelled edition `json:"labelled,omitzero"`
	Newest   edition `json:"newest,omitzero"`
	Passed   string  `json:"passed,omitempty"` // the last online version; none up to it is imported unless it gets the label
	Flaw     string  `json:"flaw,omitempty"`   // what was wrong with the labelled version when it was imported

	Sent    upload `json:"sent,omitzero"`
	Offered offer  `json:"offered,omitzero"`
	Pending bool   `json:"pending,omitempty"` // an upload has further to go
	Retired string `json:"retired,omitempty"` // the ID of the removal that took the skill offline

	Tainted []string `json:"tainted,omitempty"` // versions with purged content, which the server has no route to delete

	// What an erased skill has again when it returns.
	Floor  string `json:"floor,omitempty"` // its highest number
	Base   string `json:"base,omitempty"`  // its labelled content
	Public bool   `json:"public,omitempty"`
}

// edition is what a version in Nacos holds. The zero edition stands for an absent one.
type edition struct {
	Number  string `json:"number"`
	Created int64  `json:"created"`
	Content string `json:"content,omitempty"`
	Meaning string `json:"meaning,omitempty"` // if the server may have written its front matter anew
	Asked   string `json:"asked,omitempty"`   // from its stamp, if the content is still the stamp's
	Change  string `json:"change,omitempty"`  // likewise
	Base    string `json:"base,omitempty"`    // likewise
	Stage   string `json:"stage,omitempty"`   // empty once it is published, after which it never changes
	Invalid string `json:"invalid,omitempty"` // why it is no skill
}

// merged reports whether a mirror uploaded the edition, so that it follows the versions before it.
func (e edition) merged() bool { return e.Asked != "" && e.Asked == e.Number }

// upload is the last draft that was sent, for a server that does not hand drafts out.
type upload struct {
	Edition edition `json:"edition"`           // with no number until the draft has been seen
	Updated int64   `json:"updated,omitempty"` // the draft's time then
}

// offer is the last version of the log that was seen in Nacos.
type offer struct {
	Head   string `json:"head"`           // its ID in the log
	Number string `json:"number"`         // its number in Nacos
	Over   string `json:"over,omitempty"` // the number that had the label then
}

type notesObject struct {
	Format int             `json:"format"`
	Scope  string          `json:"scope"` // namespace and label
	Skills map[string]note `json:"skills"`
}

// notebook keeps the notes in the log's store, for whichever member runs the next pass.
type notebook struct {
	store  store.Store
	key    string
	scope  string
	skills map[string]note
	tag    string // of the stored object
	stored []byte
}

func newNotebook(st store.Store, key, scope string) *notebook {
	return &notebook{store: st, key: key, scope: scope, skills: map[string]note{}}
}

// load takes the stored notes if another member has written them.
func (n *notebook) load(ctx context.Context) error {
	info, err := n.store.Stat(ctx, n.key)
	if err == nil && info.Tag == n.tag {
		return nil
	}
	var data []byte
	if err == nil {
		data, err = n.store.Get(ctx, n.key, maxNotesSize)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrTooLarge) {
		return err
	}
	var object notesObject
	err = json.Unmarshal(data, &object)
	if object.Format > notesFormat {
		return fmt.Errorf("%s: %w", n.key, group.ErrNewerFormat)
	}
	n.tag, n.stored = info.Tag, data
	if err == nil && object.Scope == n.scope && object.Skills != nil {
		n.skills = object.Skills
	}
	return nil
}

// save stores the notes if they have changed.
func (n *notebook) save(ctx context.Context) error {
	data, err := json.Marshal(notesObject{notesFormat, n.scope, n.skills})
	if err != nil || bytes.Equal(data, n.stored) || len(n.skills) == 0 && n.stored == nil {
		return err
	}
	tag, err := n.store.Put(ctx, n.key, data)
	if err == nil {
		n.tag, n.stored = tag, data
	}
	return err
}
