package agents

import "golang.org/x/text/width"

// Catalog is how much an agent shows its model of the skills in its folder, before it drops descriptions or whole skills.
// The zero Catalog has no limit.
type Catalog struct {
	Chars       int // for all of them
	PerSkill    int // beside its name and description
	Names       int // how often its name counts
	Description int // the most characters of one that count
}

// Cost is what a skill takes of Chars.
func (c Catalog) Cost(name, description string) int {
	if c.Chars == 0 {
		return 0
	}
	return c.PerSkill + c.Names*columns(name, len(name)) + columns(description, c.Description)
}

// columns measures a text's first characters as Claude Code does: a Chinese one counts as two.
func columns(text string, limit int) (n int) {
	for _, r := range text {
		if limit--; limit < 0 {
			break
		}
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
