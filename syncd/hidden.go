package syncd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillclaw/platform/durable"
)

// hiddenList is the skills that users have deleted from each folder. No log
// has this, so it is also kept outside the database, which may be rebuilt.
type hiddenList struct {
	path    string
	folders map[string]map[string]bool
	dirty   bool
}

func loadHidden(home string) (*hiddenList, error) {
	h := &hiddenList{path: filepath.Join(home, "hidden.json"), folders: map[string]map[string]bool{}}
	data, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &h.folders)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete the file to go on", h.path, err)
	}
	return h, nil
}

func (h *hiddenList) has(folder, name string) bool { return h.folders[folder][name] }

func (h *hiddenList) names(folder string) []string {
	return slices.Sorted(maps.Keys(h.folders[folder]))
}

func (h *hiddenList) set(folder, name string, hidden bool) {
	if h.has(folder, name) == hidden {
		return
	}
	if h.folders[folder] == nil {
		h.folders[folder] = map[string]bool{}
	}
	if h.folders[folder][name], h.dirty = true, true; !hidden {
		delete(h.folders[folder], name)
	}
}

func (h *hiddenList) clear(folder string) {
	h.dirty = h.dirty || len(h.folders[folder]) > 0
	delete(h.folders, folder)
}

func (h *hiddenList) save() error {
	if !h.dirty {
		return nil
	}
	data, err := json.Marshal(h.folders)
	if err == nil {
		err = durable.WriteFile(h.path, data, 0o600)
	}
	h.dirty = err != nil
	return err
}
