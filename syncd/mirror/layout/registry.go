package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"skillclaw/fs/skill"
)

const (
	actionPush   = "push"
	actionCreate = "create_skill"
	actionMerge  = "merge"

	keptRecords = 20
)

// registry holds each skill's listing as it was stored. A large one is mostly history that a pass never reads.
type registry map[string]json.RawMessage

// listing is what the registry says of one skill. Its DocHash and bundle repeat the latest record's.
type listing struct {
	SkillID string `json:"skill_id"`
	Version int    `json:"version"` // a Python client numbers its push by this; 0 if nothing was published
	DocHash string `json:"content_sha"`
	bundle
	History []json.RawMessage `json:"history"`
}

// parseRegistry returns the listings before any damage, and reports whether there was none.
func parseRegistry(data []byte) (r registry, whole bool) {
	r = registry{}
	in := json.NewDecoder(bytes.NewReader(trimBOM(data)))
	if open, _ := in.Token(); open != json.Delim('{') {
		return r, false
	}
	for in.More() {
		key, _ := in.Token()
		name, ok := key.(string)
		var raw json.RawMessage
		if !ok || in.Decode(&raw) != nil {
			return r, false
		}
		r[name] = raw
	}
	_, err := in.Token()
	return r, err == nil
}

// encode is json.Marshal, which would need three times the registry's size.
func (r registry) encode() []byte {
	size := 2
	for name, raw := range r {
		size += len(name) + len(`"":,`) + len(raw)
	}
	out := bytes.NewBuffer(make([]byte, 0, size))
	out.WriteByte('{')
	for i, name := range slices.Sorted(maps.Keys(r)) {
		if i > 0 {
			out.WriteByte(',')
		}
		key, _ := json.Marshal(name) // a string always can be
		out.Write(append(key, ':'))
		_ = json.Compact(out, r[name]) // it was parsed or marshalled
	}
	return append(out.Bytes(), '}')
}

// get returns a skill's listing, which is zero if there is none.
func (r registry) get(name string) (l listing) {
	if bytes.HasPrefix(r[name], []byte(`"`)) { // once, a listing was the id alone
		decode(r[name], &l.SkillID)
		l.Version = 1
		return l
	}
	decode(r[name], &l)
	l.Version = plausible(l.Version)
	return l
}

func (r registry) set(name string, l listing) (err error) {
	l.SkillID = cmp.Or(l.SkillID, skill.ID(name))
	if l.History == nil {
		l.History = []json.RawMessage{} // a Python client can't append to null
	}
	r[name], err = overlay(r[name], l)
	return err
}

// add makes a record a skill's latest.
func (r registry) add(name string, latest record) error {
	raw, err := json.Marshal(latest)
	if err != nil {
		return err
	}
	l := r.get(name)
	l.Version, l.DocHash, l.bundle = latest.Version, latest.DocHash, latest.bundle
	l.History = append(l.History[max(0, len(l.History)-keptRecords+1):], raw)
	return r.set(name, l)
}

// drop removes the records that match, and reports whether there were any. The version number stays.
func (r registry) drop(name string, matches func(record) bool) (bool, error) {
	l := r.get(name)
	before := len(l.History)
	l.History = slices.DeleteFunc(l.History, func(raw json.RawMessage) bool { return matches(parseRecord(raw)) })
	if matches(l.summary()) {
		l.DocHash, l.bundle = "", bundle{}
	} else if len(l.History) == before {
		return false, nil
	}
	return true, r.set(name, l)
}

func (l listing) summary() record {
	return record{Version: l.Version, DocHash: l.DocHash, bundle: l.bundle}
}

// latest returns the last published version, or the zero record.
func (l listing) latest() record {
	if n := len(l.History); n > 0 {
		return parseRecord(l.History[n-1])
	}
	return l.summary()
}

// records returns the published versions, oldest first.
func (l listing) records() (records []record) {
	for _, raw := range l.History {
		records = append(records, parseRecord(raw))
	}
	if len(records) == 0 {
		records = append(records, l.summary())
	}
	return slices.DeleteFunc(records, func(r record) bool { return !r.published() })
}

func (r record) published() bool { return r.Version > 0 && (r.DocHash != "" || !r.legacy()) }

func parseRecord(raw json.RawMessage) (r record) {
	decode(raw, &r)
	r.Version = plausible(r.Version)
	return r
}

// mayRepeat reports, without the cost of parsing it, whether a stored record may be of the same version.
func (r record) mayRepeat(raw json.RawMessage) bool { return bytes.Contains(raw, []byte(r.id())) }
