package gate

// mostVotes ends a vote in which neither side gets its lead.
const mostVotes = 8

// tally counts a judge's answers. One judgement is often wrong, so a side wins by a lead, not by being first.
type tally struct{ yes, no int }

func (t tally) lead() int { return t.yes - t.no }

// open reports whether to ask again, given the lead that a yes needs. A no always needs two.
func (t tally) open(needed int) bool {
	return t.lead() < needed && t.lead() > -2 && t.yes+t.no < mostVotes
}
