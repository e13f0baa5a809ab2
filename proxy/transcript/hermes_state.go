package transcript

import (
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// databaseName is the file in which Hermes keeps all its sessions.
//
// Its columns vary between releases, so the queries name only those that every release has.
const databaseName = "state.db"

func listDatabase(path string, since time.Time) (entries []Entry, err error) {
	if state, err := stateOf(path); err != nil || state.modified().Before(since) {
		return nil, err
	}
	err = withDatabase(path, func(db database) error {
		entries = nil
		var tables int
		err := db.each(func(gjson.Result) { tables++ }, `SELECT 1 FROM pragma_table_info('sessions') WHERE name = 'started_at'
			UNION ALL SELECT 1 FROM pragma_table_info('messages') WHERE name = 'session_id'`)
		if err != nil {
			return err
		}
		if tables != 2 {
			return ErrNotTranscript
		}
		// An index of Hermes's covers this, so no message is read.
		return db.each(func(r gjson.Result) {
			entries = append(entries, Entry{
				Agent: hermes, Path: path, session: r.Get("session_id").String(),
				Modified: unixTime(r.Get("latest").Float()), Stamp: r.Get("stamp").Str,
			})
		}, `SELECT session_id, max(timestamp) AS latest, count(*) || '-' || max(id) AS stamp
			FROM messages GROUP BY session_id HAVING latest >= ?`, float64(since.UnixMicro())/1e6)
	})
	return entries, err
}

func readDatabase(path, id string) (Transcript, error) {
	var session, parent hermesSession
	err := withDatabase(path, func(db database) (err error) {
		if session, err = db.session(id); err != nil {
			return err
		}
		if session.row == nil {
			return fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
		}
		if parent, err = db.session(session.row["parent_session_id"].Str); err != nil {
			return err
		}
		if session.continues(parent) {
			if err := db.messages(&parent); err != nil {
				return err
			}
		}
		return db.messages(&session)
	})
	return readHermes(session, parent), err
}

func (db database) session(id string) (s hermesSession, err error) {
	err = db.each(func(r gjson.Result) { s.row = r.Map() }, `SELECT * FROM sessions WHERE id = ?`, id)
	return s, err
}

// messages reads those that compaction has retired too, since they are what happened.
func (db database) messages(s *hermesSession) error {
	return db.each(s.addMessage, `SELECT * FROM messages WHERE session_id = ? ORDER BY id`, s.row["id"].Str)
}

// findOpening returns the session that opens with a text and was active last, and when that was.
func findOpening(path, opening string) (id string, active time.Time) {
	_ = withDatabase(path, func(db database) error { // what can't be read is not found
		return db.each(func(m gjson.Result) {
			// If Hermes added context to the message, api_content is what it sent.
			for _, content := range []gjson.Result{m.Get("content"), m.Get("api_content")} {
				if at := unixTime(m.Get("latest").Float()); at.After(active) && strings.TrimSpace(textOf(typed(content))) == opening {
					id, active = m.Get("session_id").Str, at
				}
			}
		}, `SELECT m.*, (SELECT max(timestamp) FROM messages WHERE session_id = s.id) AS latest
			FROM sessions s JOIN messages m
			ON m.id = (SELECT id FROM messages WHERE session_id = s.id AND role = 'user' ORDER BY timestamp LIMIT 1)`)
	})
	return id, active
}
