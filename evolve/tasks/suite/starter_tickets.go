package suite

import (
	"fmt"
	"strings"
)

func tickets() convention {
	return convention{
		name: "tickets", title: "Cite tickets", input: "tickets.csv",
		ask:      "the reference by which the team cites each ticket, in the order of the rows",
		askFirst: "the reference by which the team cites that ticket",
		draw:     drawTickets,
		train:    []form{asLines, asNote, asJSON},
		val:      []form{asLines, asNote},
	}
}

func ticketReference(area string, number int, kind, priority string) string {
	reference := fmt.Sprintf("%s~%05d%c", strings.ToUpper(area[:3]), number, kind[0])
	if priority == "urgent" {
		return "!" + reference
	}
	return reference
}

func drawTickets(d dice) (string, []string) {
	areas := d.words("billing search storage gateway routing payroll", "catalog network shipping identity metrics exports")
	// Urgency goes with no kind and no size of number, or it could be taken for one of them.
	cases := shuffled(d, []struct {
		kind, priority string
		size           int
	}{
		{"bug", "urgent", 100}, {"bug", "normal", 1000}, {"feature", "urgent", 1000},
		{"feature", "low", 10}, {"chore", "normal", 100}, {"chore", "low", 1},
	})
	rows, answers := []string{"area,number,kind,priority"}, []string{}
	for i, c := range cases {
		number := d.between(c.size, 10*c.size-1)
		rows = append(rows, fmt.Sprintf("%s,%d,%s,%s", areas[i], number, c.kind, c.priority))
		answers = append(answers, ticketReference(areas[i], number, c.kind, c.priority))
	}
	return lines(rows), answers
}
