package agents

import "unicode/utf8"

// Catalog is how much an agent shows its model of the skills in its folder, before it drops descriptions or whole skills.
// The zero Catalog has no limit.
type Catalog struct {
	Chars       int // for all of them
	PerSkill    int // beside its name and description
	Description int // the most of one that counts
}

// Cost is what a skill takes of Chars.
func (c Catalog) Cost(name, description string) int {
	if c.Chars == 0 {
		return 0
	}
	return c.PerSkill + utf8.RuneCountInString(name) + min(utf8.RuneCountInString(description), c.Description)
}
