package suite

import (
	"fmt"
	"strings"
)

func versions() convention {
	return convention{
		name: "versions", title: "Number the next releases", input: "releases.csv",
		ask: "the version that the team gives each component after the changes listed for it, in the order of the rows. " +
			"An entry is the component's name, a space and that version",
		draw:  drawVersions,
		train: []form{asLines, asScript, asJSON},
		val:   []form{asLines, asJSON},
	}
}

func nextVersion(major, minor, patch int, changes string) string {
	switch {
	case strings.Contains(changes, "breaking"):
		major, minor, patch = major+1, 1, 0
	case strings.Contains(changes, "feature"):
		minor, patch = minor+2, 0
	default:
		patch += strings.Count(changes, "fix")
	}
	return fmt.Sprintf("%d.%d.%d", major, minor, patch)
}

func drawVersions(d dice) (string, []string) {
	names := d.words("parser router ledger mailer viewer loader keeper signer", "broker tracer binder packer walker sorter linker fitter")
	// Features meet both an odd and an even minor, or "add two" could be "the next even one".
	cases := shuffled(d, []struct {
		changes string
		odd     int
	}{
		{"fix", 0}, {"fix fix fix", 1}, {"fix fix docs", 0}, {"docs", 1},
		{"feature", 1}, {"feature feature fix docs", 0},
		{"breaking", 0}, {"breaking breaking feature fix", 1},
	})
	rows, answers := []string{"component,version,changes"}, []string{}
	for i, c := range cases {
		major, minor, patch := d.between(1, 9), 2*d.between(1, 8)+c.odd, d.between(2, 14)
		changes := strings.Join(shuffled(d, strings.Fields(c.changes)), " ")
		rows = append(rows, fmt.Sprintf("%s,%d.%d.%d,%s", names[i], major, minor, patch, changes))
		answers = append(answers, names[i]+" "+nextVersion(major, minor, patch, changes))
	}
	return lines(rows), answers
}
