package agent

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/idle"
)

// Workspace is the files that an agent works among. They are in memory, and on a disk only while another program needs them.
type Workspace struct {
	Files    skill.Tree
	Library  skill.Blobs // has the files that came by AddTree
	contents skill.Contents
}

// Blob returns the bytes of one of the files.
func (w *Workspace) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := w.contents[hash]; ok {
		return data, nil
	}
	return w.Library.Blob(hash)
}

func (w *Workspace) keep(name string, data []byte, exec bool) skill.File {
	if w.contents == nil {
		w.contents = skill.Contents{}
	}
	hash, _ := w.contents.PutBlob(data) // in memory
	return skill.File{Path: name, Hash: hash, Size: int64(len(data)), Exec: exec}
}

// Add writes a file, which stays executable if it was.
func (w *Workspace) Add(name, text string) {
	w.Files = w.Files.With(name, w.keep(name, []byte(text), w.Files.Get(name).Exec))
}

// AddTree puts files of the Library in a new folder.
func (w *Workspace) AddTree(dir string, t skill.Tree) {
	files := slices.Clone(w.Files)
	for _, f := range t {
		f.Path = path.Join(dir, f.Path)
		files = append(files, f)
	}
	w.Files = skill.NewTree(files)
}

// Text returns a file.
func (w *Workspace) Text(name string) (string, error) {
	if !w.Files.Get(name).Exists() {
		return "", fmt.Errorf("there is no file %q", name)
	}
	data, err := w.Blob(w.Files.Get(name).Hash)
	return string(data), err
}

// Under returns the files of a folder, by their paths in it.
func (w *Workspace) Under(dir string) (t skill.Tree) {
	for _, f := range w.Files {
		if rest, ok := strings.CutPrefix(f.Path, dir+"/"); ok {
			f.Path = rest
			t = append(t, f)
		}
	}
	return t
}

// Session is what an agent is shown of one. The names with an underscore are the Python SkillClaw's.
type Session struct {
	ID      string   `json:"session_id"`
	Task    string   `json:"task"`
	Outcome string   `json:"outcome"`
	Summary string   `json:"_summary"`
	Skills  []string `json:"_skills_referenced,omitempty"`
	Steps   []string `json:"_trajectory,omitempty"`
}

var notInName = idle.Pattern(`[^\w-]`)

// AddSession writes a session's file.
func (w *Workspace) AddSession(s Session) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(s) // strings always can be
	w.Add(fmt.Sprintf("sessions/%02d-%.60s.json", len(w.Under("sessions"))+1, notInName().ReplaceAllString(s.ID, "-")), text.String())
}

// listing names the files in a folder, or in all for "", as far as a message should.
func (w *Workspace) listing(dir string) string {
	const most = 200
	var lines []string
	for _, f := range w.Files {
		if dir == "" || strings.HasPrefix(f.Path, dir+"/") {
			lines = append(lines, fmt.Sprintf("%s (%d bytes)", f.Path, f.Size))
		}
	}
	if len(lines) > most { // the deepest are the least likely to matter
		slices.SortStableFunc(lines, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		lines = append(slices.Sorted(slices.Values(lines[:most])), fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
