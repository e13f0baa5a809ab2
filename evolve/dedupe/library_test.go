package dedupe_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"skillclaw/evolve/dedupe"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// library holds texts by their paths, which start with a skill's name.
type library map[string]string

type blobs map[skill.Hash][]byte

func (b blobs) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := b[hash]; ok {
		return data, nil
	}
	return nil, skill.ErrNoBlob
}

func (l library) snapshot() syncd.Snapshot {
	contents, files := blobs{}, map[string][]skill.File{}
	for path, text := range l {
		name, path, _ := strings.Cut(path, "/")
		hash := skill.Sum([]byte(text))
		contents[hash] = []byte(text)
		files[name] = append(files[name], skill.File{Path: path, Hash: hash, Size: int64(len(text))})
	}
	s := syncd.Snapshot{Blobs: contents}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		s.Skills = append(s.Skills, syncd.Skill{Name: name, Files: skill.NewTree(files[name])})
	}
	return s
}

func find(t *testing.T, s syncd.Snapshot) []dedupe.Group {
	t.Helper()
	groups, err := dedupe.Find(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return groups
}

// wantGroups takes each as its kind and its names, with spaces between.
func wantGroups(t *testing.T, s syncd.Snapshot, want ...string) {
	t.Helper()
	var got []string
	for _, g := range find(t, s) {
		line := string(g.Kind)
		for _, s := range g.Skills {
			line += " " + s.Name
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
