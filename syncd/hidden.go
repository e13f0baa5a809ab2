package syncd

import (
	"maps"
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
	return h, durable.Load(h.path, &h.folders)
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
	err := durable.Save(h.path, h.folders)
	h.dirty = err != nil
	return err
}
