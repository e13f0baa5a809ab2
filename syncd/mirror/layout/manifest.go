package layout

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"skillclaw/fs/skill"
)

const evolveServer = "evolve_server"

// entry is a line of the manifest.
type entry struct {
	Name    string `json:"name"`
	SkillID string `json:"skill_id"`
	Version int    `json:"version"`
	DocHash string `json:"sha256"`
	bundle
	Author      string `json:"uploaded_by"`
	Time        string `json:"uploaded_at"`
	Description string `json:"description"`
	Category    string `json:"category"`

	raw []byte // with the fields that we don't know
}

func (e *entry) record() record {
	action := actionPush
	if e.Author == evolveServer {
		action = actionMerge
	}
	return record{e.Version, e.DocHash, e.Time, action, e.bundle}
}

// manifest holds entries by name.
type manifest map[string]*entry

// parseManifest skips bad lines and all but the last of a name, and reports whether there were any.
func parseManifest(data []byte) (m manifest, skipped bool) {
	m = manifest{}
	for line := range bytes.Lines(trimBOM(data)) {
		e := &entry{raw: bytes.TrimSpace(line)}
		if len(e.raw) == 0 {
			continue
		}
		decode(e.raw, e)
		if e.Name == "" || !utf8.Valid(e.raw) {
			skipped = true
			continue
		}
		skipped = skipped || m[e.Name] != nil
		e.Version = plausible(e.Version)
		m[e.Name] = e
	}
	return m, skipped
}

// set puts an entry in place of the one of its name, whose unknown fields it keeps.
func (m manifest) set(e entry) (err error) {
	var old []byte
	if m[e.Name] != nil {
		old = m[e.Name].raw
	}
	e.SkillID = skill.ID(e.Name)
	e.raw, err = overlay(old, e)
	m[e.Name] = &e
	return err
}

func (m manifest) encode() []byte {
	var lines [][]byte
	for _, name := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, m[name].raw)
	}
	return bytes.Join(append(lines, nil), []byte("\n"))
}

func trimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// decode fills in what it can of v. A field of the wrong type stays zero, for the checks on v to judge.
func decode(data []byte, v any) { _ = json.Unmarshal(data, v) }

// overlay encodes v, a struct that embeds a bundle, with the other fields of the old object.
func overlay(old []byte, v any) ([]byte, error) {
	var fields map[string]json.RawMessage
	decode(old, &fields)
	for _, stale := range []string{"format", "entrypoint", "tree_sha256", "files"} {
		delete(fields, stale)
	}
	data, err := json.Marshal(v)
	if err != nil || len(fields) == 0 {
		return data, err
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
