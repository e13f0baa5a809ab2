package transcript

import "time"

// inheritance tells the rows that a forked thread copied from its parent. They come first.
type inheritance struct {
	thread   string
	firstOwn int64 // the ordinal that follows the copies, if the rollout says

	// Older rollouts don't. There the copies start with the parent's session_meta.
	copying bool
	since   time.Time // when that was written, until a turn's id gives a surer sign
}

// covers must see every row, in order.
func (h *inheritance) covers(r row) bool {
	if h.firstOwn > 0 {
		return r["ordinal"].Exists() && r["ordinal"].Int() < h.firstOwn
	}
	if r["type"].Str == "session_meta" && r["payload"].Get("id").Str != h.thread {
		h.copying, h.since = true, r["timestamp"].Time()
	}
	if !h.copying {
		return false
	}
	// Copies are stamped anew, all at once, but keep the ids of their turns.
	if turn, thread := madeAt(r["payload"].Get("turn_id").Str), madeAt(h.thread); turn != "" && thread != "" {
		h.copying, h.since = turn < thread, time.Time{}
	} else if !h.since.IsZero() {
		h.copying = r["timestamp"].Time().Sub(h.since) < time.Second
	}
	return h.copying
}

// madeAt returns the part of a version 7 UUID that sorts by time, or "" for any other id.
func madeAt(id string) string {
	if len(id) != 36 || id[14] != '7' {
		return ""
	}
	return id[:13]
}
