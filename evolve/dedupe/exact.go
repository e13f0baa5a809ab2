package dedupe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// essence is a skill apart from its whitespace, with its name and title set aside.
type essence struct {
	syncd.Skill
	hash            skill.Hash
	declared, title string
}

func essenceOf(s syncd.Skill, blobs skill.Blobs) (*essence, error) {
	e, files := &essence{Skill: s}, slices.Clone(s.Files)
	for i, f := range files {
		if !isMarkdown(f) {
			continue
		}
		data, err := blobs.Blob(f.Hash)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", s.Name, f.Path, err)
		}
		plain := make([]byte, 0, len(data)+2)
		if f.Path == skill.Entrypoint {
			d := split(string(data))
			e.declared, e.title = strings.Clone(d.name), strings.Clone(d.title) // or each would keep its whole text
			plain = appendPlain(append(appendPlain(plain, d.header), 0), d.body)
		} else {
			plain = appendPlain(plain, string(data))
		}
		files[i].Hash, files[i].Size = skill.Sum(plain), 0
	}
	e.hash = files.Hash()
	return e, nil
}

// identical parts the library into sets of exact copies, most of which have one skill. They are sorted by name.
func identical(ctx context.Context, library syncd.Snapshot) ([][]syncd.Skill, error) {
	essences, err := readAll(ctx, library.Skills, func(s syncd.Skill) (*essence, error) { return essenceOf(s, library.Blobs) })
	if err != nil {
		return nil, err
	}
	byHash := map[skill.Hash][]*essence{}
	for _, e := range essences {
		if e != nil {
			byHash[e.hash] = append(byHash[e.hash], e)
		}
	}
	var sets [][]syncd.Skill
	for _, alike := range byHash {
		if len(alike) == 1 {
			sets = append(sets, []syncd.Skill{alike[0].Skill})
		} else {
			sets = append(sets, interchangeable(alike, library.Blobs)...)
		}
	}
	slices.SortFunc(sets, func(a, b []syncd.Skill) int { return byName(a[0], b[0]) })
	return sets, nil
}

// interchangeable parts skills of one essence by what their names and titles still say.
func interchangeable(alike []*essence, blobs skill.Blobs) (sets [][]syncd.Skill) {
	names := map[string]bool{} // a copy often keeps its original's title
	for _, e := range alike {
		names[spelling(e.Name)], names[spelling(e.declared)] = true, true
	}
	byTitle := map[string][]syncd.Skill{}
	for _, e := range alike {
		switch {
		case needsName(e.Skill, blobs):
			sets = append(sets, []syncd.Skill{e.Skill})
		case names[spelling(e.title)]:
			byTitle[""] = append(byTitle[""], e.Skill)
		default:
			byTitle[e.title] = append(byTitle[e.title], e.Skill)
		}
	}
	for _, set := range byTitle {
		sets = append(sets, set)
	}
	return sets
}
