package group

import (
	"slices"

	"skillclaw/fs/skill"
)

// firstNumber is where the changes of a commit start in the journal. No commit has room for 2^24 of them.
func firstNumber(seq uint64) uint64 { return seq << 24 }

func (s *Space) numbersOf(name string) []uint64 {
	if numbers := s.versions.Get(name); numbers != nil {
		return *numbers
	}
	return nil
}

// Logged returns a skill's committed versions, oldest first.
func (s *Space) Logged(name string) ([]Change, error) {
	var changes []Change
	for _, number := range s.numbersOf(name) {
		c, err := s.changes.Get(number)
		if err != nil {
			return nil, err
		}
		changes = append(changes, *c)
	}
	return changes, nil
}

// History returns a skill's versions, oldest first, unsent ones included.
func (s *Space) History(name string) ([]Change, error) {
	var unsent []Change
	if s.ahead[name] != nil {
		for _, p := range slices.Backward(s.outbox) {
			if p.Skill == name && p.Erases == nil {
				unsent, name = append(unsent, p.Change), p.subject()
			}
		}
		slices.Reverse(unsent)
	}
	logged, err := s.Logged(name)
	return append(logged, unsent...), err
}

// Had reports whether tree is or was a version of the skill.
func (s *Space) Had(name string, tree skill.Tree) (bool, error) {
	if h := s.Head(name); h == nil || h.Files.Equal(tree) {
		return h != nil, nil
	}
	history, err := s.History(name)
	return slices.ContainsFunc(history, func(c Change) bool { return c.Files.Equal(tree) }), err
}

// since returns the changes of the commits from seq on, in order.
func (s *Space) since(seq uint64) ([]Change, error) {
	records, err := s.changes.From(firstNumber(seq))
	changes := make([]Change, len(records))
	for i, r := range records {
		changes[i] = *r.Record
	}
	return changes, err
}
